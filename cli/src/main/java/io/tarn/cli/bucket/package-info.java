/** The commands for the settings of buckets. */
@NullMarked
package io.tarn.cli.bucket;

import org.jspecify.annotations.NullMarked;
