package dev.wireup.harness.contract;

import dev.wireup.harness.product.Result;
import java.io.IOException;

/** A job that has been started, in whichever way. */
interface Launch {
    /** What {@code wireup status} knows it by. */
    long id() throws Exception;

    /** Where its warnings, stacks and trace go, so far. */
    String log() throws IOException;

    /** Waits for the end. The result's stderr is where the cause is told. */
    Result finish() throws Exception;
}
