/** The launcher's side of a job on many nodes: starting the daemons, commanding them and seeing them off. */
@NullMarked
package dev.wireup.launcher.cluster;

import org.jspecify.annotations.NullMarked;
