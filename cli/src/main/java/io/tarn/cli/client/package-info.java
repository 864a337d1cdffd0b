/** What every admin command shares: finding the server, calling it, and showing its answers. */
@NullMarked
package io.tarn.cli.client;

import org.jspecify.annotations.NullMarked;
