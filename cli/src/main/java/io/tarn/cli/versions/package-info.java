/** The commands for snapshots, clones, pins, lineage and proof. */
@NullMarked
package io.tarn.cli.versions;

import org.jspecify.annotations.NullMarked;
