/** Calls between the processes of a cluster. */
@NullMarked
package io.tarn.cluster.net;

import org.jspecify.annotations.NullMarked;
