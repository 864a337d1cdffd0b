/** HTTP/1.1 on Vert.x event loops, offered to handlers as blocking calls on virtual threads. */
@NullMarked
package io.tarn.gateway.http;

import org.jspecify.annotations.NullMarked;
