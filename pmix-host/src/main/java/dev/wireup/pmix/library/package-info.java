/** libpmix's server, in a child JVM. The layouts here are the same in versions 4, 5 and 6. */
@NullMarked
package dev.wireup.pmix.library;

import org.jspecify.annotations.NullMarked;
