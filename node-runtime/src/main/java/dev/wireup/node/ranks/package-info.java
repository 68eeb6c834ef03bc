/** The ranks on this machine, whether the launcher starts them itself or a daemon does. */
@NullMarked
package dev.wireup.node.ranks;

import org.jspecify.annotations.NullMarked;
