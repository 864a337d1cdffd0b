/** Request bodies: aws-chunked framing, lengths, digests and checksums. */
@NullMarked
package io.tarn.gateway.payload;

import org.jspecify.annotations.NullMarked;
