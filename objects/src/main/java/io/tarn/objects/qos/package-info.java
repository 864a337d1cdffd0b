/** Shares the store between tenants. */
@NullMarked
package io.tarn.objects.qos;

import org.jspecify.annotations.NullMarked;
