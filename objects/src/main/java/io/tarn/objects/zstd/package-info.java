/** Compression at rest: zstd in frames that can be read one by one. */
@NullMarked
package io.tarn.objects.zstd;

import org.jspecify.annotations.NullMarked;
