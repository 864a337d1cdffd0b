/** Moves bytes between classes of storage. */
@NullMarked
package io.tarn.objects.tier;

import org.jspecify.annotations.NullMarked;
