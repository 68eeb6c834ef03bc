/** The files of MPI libraries that must not outlast their step. */
@NullMarked
package dev.wireup.stepd.files;

import org.jspecify.annotations.NullMarked;
