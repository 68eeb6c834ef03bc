package dev.wireup.pmix.library;

import dev.wireup.pmix.memo.Memo;

/** libpmix's server, wherever it runs. Any thread may call it. */
public interface Server {
    /** Never blocks. */
    void send(Memo memo);

    /** Returns false if it cannot be stopped, and so stays ready for more. */
    boolean stop();
}
