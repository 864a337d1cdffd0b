/** {@code tarn bench}: a light load generator for any S3 endpoint. */
@NullMarked
package io.tarn.cli.bench;

import org.jspecify.annotations.NullMarked;
