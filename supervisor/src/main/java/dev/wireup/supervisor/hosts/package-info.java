/** Which hosts a job has, from lists, hostfiles and batch systems, and which ranks go where. */
@NullMarked
package dev.wireup.supervisor.hosts;

import org.jspecify.annotations.NullMarked;
