/** Bounded stores for text that ranks cause. */
@NullMarked
package dev.wireup.supervisor.text;

import org.jspecify.annotations.NullMarked;
