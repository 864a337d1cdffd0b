/** The commands for QoS. */
@NullMarked
package io.tarn.cli.qos;

import org.jspecify.annotations.NullMarked;
