/** An operator's commands: the cluster's state, and changes to it. */
@NullMarked
package io.tarn.cli.cluster;

import org.jspecify.annotations.NullMarked;
