/** Names that separately started jobs share. The server is the root of a tree, and each job is a member. */
@NullMarked
package dev.wireup.stepd.names;

import org.jspecify.annotations.NullMarked;
