/** The S3 operations, each translated to calls on the object store. */
@NullMarked
package io.tarn.gateway.s3;

import org.jspecify.annotations.NullMarked;
