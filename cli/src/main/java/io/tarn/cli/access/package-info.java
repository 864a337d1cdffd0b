/** The command that keeps the whole store from being public. */
@NullMarked
package io.tarn.cli.access;

import org.jspecify.annotations.NullMarked;
