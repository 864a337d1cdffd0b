/** The tar format: writing members' headers, and finding members in a stored archive. */
@NullMarked
package io.tarn.objects.tar;

import org.jspecify.annotations.NullMarked;
