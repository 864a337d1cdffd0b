/** The hashes that bound upload speed, made faster than the JDK's, and the CRC arithmetic that it lacks. */
@NullMarked
package io.tarn.objects.digest;

import org.jspecify.annotations.NullMarked;
