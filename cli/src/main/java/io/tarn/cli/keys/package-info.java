/** The commands for named keys and the master key. */
@NullMarked
package io.tarn.cli.keys;

import org.jspecify.annotations.NullMarked;
