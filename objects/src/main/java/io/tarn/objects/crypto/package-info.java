/** Encryption at rest: the keys, and the frames that they seal. */
@NullMarked
package io.tarn.objects.crypto;

import org.jspecify.annotations.NullMarked;
