/** What the root and the nodes both know about a step, and the messages between them. No I/O. Internal. */
@NullMarked
package dev.wireup.agent.step;

import org.jspecify.annotations.NullMarked;
