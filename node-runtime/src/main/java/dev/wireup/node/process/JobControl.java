package dev.wireup.node.process;

import dev.wireup.supervisor.ending.Termination;
import dev.wireup.supervisor.threads.Mailbox;

/** The main thread's state, as one job sees it. */
public record JobControl(Mailbox mailbox, ChildTracker children, Termination termination) {}
