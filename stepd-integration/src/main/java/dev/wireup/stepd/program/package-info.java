/** What a program's file shows of the protocol that it will speak. */
@NullMarked
package dev.wireup.stepd.program;

import org.jspecify.annotations.NullMarked;
