/** The commands for tiers. */
@NullMarked
package io.tarn.cli.tier;

import org.jspecify.annotations.NullMarked;
