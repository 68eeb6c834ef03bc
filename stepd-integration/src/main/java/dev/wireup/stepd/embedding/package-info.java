/** Lets Wireup's own daemons run steps on the tree that they already have. Internal. */
@NullMarked
package dev.wireup.stepd.embedding;

import org.jspecify.annotations.NullMarked;
