/** Decides who may do what, from policies, ACLs and public access blocks. */
@NullMarked
package io.tarn.gateway.access;

import org.jspecify.annotations.NullMarked;
