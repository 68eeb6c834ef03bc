/** The programs that the SPANK plugin starts. For PMI they are hosts of the public hooks, like any other. */
@NullMarked
package dev.wireup.slurm;

import org.jspecify.annotations.NullMarked;
