/** The object store with no HTTP in it: joins names to bytes, and keeps the space tidy. */
@NullMarked
package io.tarn.objects;

import org.jspecify.annotations.NullMarked;
