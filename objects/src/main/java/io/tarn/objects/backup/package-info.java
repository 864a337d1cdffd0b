/** Backs up the two managers, and recovers them. */
@NullMarked
package io.tarn.objects.backup;

import org.jspecify.annotations.NullMarked;
