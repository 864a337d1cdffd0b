/** AWS's policy language: compiles a document, and says what it makes of a request. */
@NullMarked
package io.tarn.gateway.policy;

import org.jspecify.annotations.NullMarked;
