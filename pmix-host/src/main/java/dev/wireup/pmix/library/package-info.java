/** libpmix's server, in this JVM or in a child. The layouts here are the same in versions 4, 5 and 6. */
@NullMarked
package dev.wireup.pmix.library;

import org.jspecify.annotations.NullMarked;
