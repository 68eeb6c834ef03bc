package dev.wireup.node.output;

/** Counts what a pump passes on, and how long that takes, which is mostly waiting for the reader. */
final class Meter {
    private long bytes;
    private long writingNanos;
    private long writingSince;
    private boolean writing;

    synchronized void startWriting() {
        writing = true;
        writingSince = System.nanoTime();
    }

    synchronized void stopWriting(int count) {
        writing = false;
        writingNanos += System.nanoTime() - writingSince;
        bytes += count;
    }

    synchronized Capture.Progress progress() {
        return new Capture.Progress(bytes, writingNanos + (writing ? System.nanoTime() - writingSince : 0));
    }
}
