/** Where bytes are: the container manager, capacity nodes, and the code that writes, reads and repairs containers. */
@NullMarked
package io.tarn.placement;

import org.jspecify.annotations.NullMarked;
