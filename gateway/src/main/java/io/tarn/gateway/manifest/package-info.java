/** The signed list of a snapshot's contents, for the server that writes it and the command that checks it. */
@NullMarked
package io.tarn.gateway.manifest;

import org.jspecify.annotations.NullMarked;
