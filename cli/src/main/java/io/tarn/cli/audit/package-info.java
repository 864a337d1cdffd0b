/** The commands for the audit log. */
@NullMarked
package io.tarn.cli.audit;

import org.jspecify.annotations.NullMarked;
