/** Serves the files of the console, which runs in the browser. */
@NullMarked
package io.tarn.gateway.console;

import org.jspecify.annotations.NullMarked;
