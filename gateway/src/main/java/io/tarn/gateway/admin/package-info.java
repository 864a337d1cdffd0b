/** The signed JSON API under {@code /_tarn/v1/}. */
@NullMarked
package io.tarn.gateway.admin;

import org.jspecify.annotations.NullMarked;
