/** The ranks' sockets: listeners, who may claim a rank on them, and each client's flow of requests. Internal. */
@NullMarked
package dev.wireup.agent.socket;

import org.jspecify.annotations.NullMarked;
