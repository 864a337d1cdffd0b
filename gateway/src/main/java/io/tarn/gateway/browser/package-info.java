/** What browsers need: CORS rules, and forms with their policies. */
@NullMarked
package io.tarn.gateway.browser;

import org.jspecify.annotations.NullMarked;
