package dev.wireup.supervisor.job;

import dev.wireup.stepd.SpawnRequest;
import dev.wireup.stepd.StepStage;
import dev.wireup.stepd.watch.RankRecord;
import dev.wireup.stepd.watch.RankStateCollector;
import dev.wireup.supervisor.ending.Cause;
import dev.wireup.supervisor.status.Diagnosis;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** The root of a job's steps, as the supervisor sees it. {@link TreeJobRoot} is the real one. Any thread. */
public interface JobRoot {
    /** A step that nodes can join. */
    interface Step {
        String ticket();

        /** Closes it, and returns its failure. One that has not ended has failed. */
        Optional<Cause> conclude();
    }

    /** Hears how a step goes, on the agent's thread. */
    interface Listener {
        void onFailed(Cause cause);

        void onLoss(Cause loss);

        void onStage(StepStage stage);

        void onSpawn(Spawn spawn);
    }

    /** Opens a spawned step. */
    interface Opener {
        Step open(Listener listener) throws IOException;
    }

    /** A rank's request for one more step. The rank waits until the launched step is accepted, or this refused. */
    record Spawn(
            int parentRank,
            List<SpawnRequest.Program> programs,
            Opener opener,
            Consumer<Step> accept,
            Consumer<String> refuse) {}

    /** Opens step 0, and lets the user look into the job. {@code kill} is run for {@code wireup kill}. */
    Step open(Listener listener, JobOutput output, Runnable kill) throws IOException;

    /** Opens step 0 for another attempt, once every earlier step has been concluded. It shares nothing with them. */
    Step reopen(int size, Listener listener) throws IOException;

    /** Ranks that end from now on were ended by us. */
    void noteEnding();

    /** Some ranks that still run, for a message. */
    Optional<RankStateCollector.Running> running();

    /** As text. It waits for the nodes, as the next two do. */
    String stacks();

    Diagnosis why();

    /** A number that changes whenever a rank writes, to anywhere. */
    long bytesWritten();

    /** What {@link #why} or {@code wireup why} last found. */
    Diagnosis latestWhy();

    Optional<String> hintAbout(int step, int rank);

    void stop();

    /** By attempt, after {@link #stop}. */
    List<List<RankRecord>> records();
}
