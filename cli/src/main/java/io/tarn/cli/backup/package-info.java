/** The commands for backups. */
@NullMarked
package io.tarn.cli.backup;

import org.jspecify.annotations.NullMarked;
