/** The {@code tarn cache} commands. */
@NullMarked
package io.tarn.cli.cache;

import org.jspecify.annotations.NullMarked;
