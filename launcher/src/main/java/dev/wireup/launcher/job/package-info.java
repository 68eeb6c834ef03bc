/** One job from start to end, as its user sees it. */
@NullMarked
package dev.wireup.launcher.job;

import org.jspecify.annotations.NullMarked;
