/** External S3 services that an admin has registered. */
@NullMarked
package io.tarn.objects.remote;

import org.jspecify.annotations.NullMarked;
