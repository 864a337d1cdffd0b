/** Limits on what a bucket holds. */
@NullMarked
package io.tarn.objects.quota;

import org.jspecify.annotations.NullMarked;
