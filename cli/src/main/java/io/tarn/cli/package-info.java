/** The {@code tarn} program: commands, their settings, and the wiring of a server. */
@NullMarked
package io.tarn.cli;

import org.jspecify.annotations.NullMarked;
