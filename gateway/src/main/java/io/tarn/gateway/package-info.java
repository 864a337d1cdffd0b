/** Serves an object store over the network: listens, and routes each request to its protocol. */
@NullMarked
package io.tarn.gateway;

import org.jspecify.annotations.NullMarked;
