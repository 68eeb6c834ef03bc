/** What the launcher and its daemons say to each other, as a guest on the tree beside the job's step. */
@NullMarked
package dev.wireup.cluster.orders;

import org.jspecify.annotations.NullMarked;
