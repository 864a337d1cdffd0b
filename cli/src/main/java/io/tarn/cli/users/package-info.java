/** The short way to make, list and remove users. */
@NullMarked
package io.tarn.cli.users;

import org.jspecify.annotations.NullMarked;
