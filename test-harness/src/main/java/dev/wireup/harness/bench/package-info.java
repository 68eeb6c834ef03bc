/** Measures the packaged product beside a peer. {@code scripts/benchmark} runs it. */
@NullMarked
package dev.wireup.harness.bench;

import org.jspecify.annotations.NullMarked;
