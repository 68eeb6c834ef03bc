/** What libpmix's server, a node and the root say to each other: PMIx's own values, as plain Java. */
@NullMarked
package dev.wireup.pmix.message;

import org.jspecify.annotations.NullMarked;
