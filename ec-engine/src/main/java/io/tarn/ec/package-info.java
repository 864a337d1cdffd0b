/** Reed-Solomon over GF(2^8): one coding matrix, and the kernels that multiply shards by it. */
@NullMarked
package io.tarn.ec;

import org.jspecify.annotations.NullMarked;
