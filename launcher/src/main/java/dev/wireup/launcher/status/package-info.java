/** Looking at a running job from another command: each job has a socket in /tmp. */
@NullMarked
package dev.wireup.launcher.status;

import org.jspecify.annotations.NullMarked;
