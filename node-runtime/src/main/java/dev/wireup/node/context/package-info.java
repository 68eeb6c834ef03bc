/** What a job has of its caller and of the JVM that it runs in. */
@NullMarked
package dev.wireup.node.context;

import org.jspecify.annotations.NullMarked;
