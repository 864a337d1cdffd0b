/** The commands for remotes and mirrors. */
@NullMarked
package io.tarn.cli.mirror;

import org.jspecify.annotations.NullMarked;
