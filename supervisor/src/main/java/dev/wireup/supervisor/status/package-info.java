/** Looking at a running job from another command: each job has a socket in /tmp. */
@NullMarked
package dev.wireup.supervisor.status;

import org.jspecify.annotations.NullMarked;
