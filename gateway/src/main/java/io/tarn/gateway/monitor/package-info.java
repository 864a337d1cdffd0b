/** What a process tells those who watch it: metrics for Prometheus, liveness and readiness. */
@NullMarked
package io.tarn.gateway.monitor;

import org.jspecify.annotations.NullMarked;
