/** Immutable bytes on NVMe and in memory: admission, eviction and read-ahead. */
@NullMarked
package io.tarn.cache;

import org.jspecify.annotations.NullMarked;
