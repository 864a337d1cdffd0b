/** The namespace manager: what bytes mean. Each subject's class holds its calls and the rules that its commands obey. */
@NullMarked
package io.tarn.metadata;

import org.jspecify.annotations.NullMarked;
