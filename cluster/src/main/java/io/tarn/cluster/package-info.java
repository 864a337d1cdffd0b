/** A RocksDB replicated by Apache Ratis, and the few things that both managers stand on. */
@NullMarked
package io.tarn.cluster;

import org.jspecify.annotations.NullMarked;
