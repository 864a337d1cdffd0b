/** Proves who sent a request, from its AWS signature. */
@NullMarked
package io.tarn.gateway.auth;

import org.jspecify.annotations.NullMarked;
