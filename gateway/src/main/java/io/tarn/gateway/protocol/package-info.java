/** S3's vocabulary on the wire: requests, errors, XML and percent-encoding. */
@NullMarked
package io.tarn.gateway.protocol;

import org.jspecify.annotations.NullMarked;
