/** The audit log: who changed what, who was refused, and on request who touched which data. */
@NullMarked
package io.tarn.gateway.audit;

import org.jspecify.annotations.NullMarked;
