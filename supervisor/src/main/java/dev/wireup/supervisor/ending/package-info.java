/** Why a job ends, and how long its ranks may take over that. */
@NullMarked
package dev.wireup.supervisor.ending;

import org.jspecify.annotations.NullMarked;
