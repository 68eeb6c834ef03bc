/** A node's logic: its ranks' requests, the KVS, collectives and node attributes. No I/O. Internal. */
@NullMarked
package dev.wireup.agent.node;

import org.jspecify.annotations.NullMarked;
