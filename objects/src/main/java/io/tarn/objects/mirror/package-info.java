/** Copies to and from external S3 buckets. */
@NullMarked
package io.tarn.objects.mirror;

import org.jspecify.annotations.NullMarked;
