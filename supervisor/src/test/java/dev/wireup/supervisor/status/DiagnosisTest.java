package dev.wireup.supervisor.status;

import static dev.wireup.stepd.watch.RankView.State.EXITED;
import static dev.wireup.stepd.watch.RankView.State.FINALIZED;
import static dev.wireup.stepd.watch.RankView.State.INITIALISED;
import static dev.wireup.stepd.watch.RankView.State.IN_A_FENCE;
import static dev.wireup.stepd.watch.RankView.State.STARTED;
import static dev.wireup.stepd.watch.RankView.State.UNKNOWN;
import static dev.wireup.supervisor.status.Diagnoses.in;
import static dev.wireup.supervisor.status.Diagnoses.step;
import static org.assertj.core.api.Assertions.assertThat;

import dev.wireup.stepd.stacks.Place;
import dev.wireup.stepd.watch.StepView;
import dev.wireup.tree.RangeSet;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class DiagnosisTest {
    private static final Place ALL = in("MPI_Allreduce");
    private static final Place RECEIVE = in("MPI_Recv");
    private static final Place FINALIZE = in("MPI_Finalize");
    private static final Place ASLEEP = new Place(Place.Activity.ASLEEP, "", "read_input", "io.c:41", "", false, "");

    private static String firstLineOf(Place... places) {
        return Diagnoses.of(places).text().lines().findFirst().orElseThrow();
    }

    private static Place computingAt(int line) {
        return new Place(Place.Activity.COMPUTING, "", "f", "x.c:" + line, "", false, "");
    }

    @Test
    void theOddOneComesFirstAndTheRestNeedNoHosts() {
        assertThat(Diagnoses.of(ALL, ALL, ASLEEP, ALL).text()).isEqualTo("""
                rank 2 on b is outside MPI, asleep in read_input (io.c:41)
                ranks 0-1,3 wait in MPI_Allreduce, called from f (x.c:1)
                """);
    }

    @Test
    void thoseWhoKeepOthersWaitingComeFirstEvenIfTheyAreNotFewer() {
        assertThat(firstLineOf(ALL, ASLEEP, ASLEEP)).startsWith("ranks 1-2 on a, b are outside MPI");
        assertThat(firstLineOf(ALL, RECEIVE, RECEIVE)).startsWith("ranks 1-2 on a, b wait in MPI_Recv");
        assertThat(firstLineOf(ALL, FINALIZE)).startsWith("rank 1 on a waits in MPI_Finalize");
        assertThat(firstLineOf(RECEIVE, FINALIZE)).startsWith("rank 1 on a waits in MPI_Finalize");
        assertThat(firstLineOf(FINALIZE, FINALIZE, RECEIVE, RECEIVE)).startsWith("ranks 2-3 on b wait in MPI_Recv");
    }

    @Test
    void aCrowdComesLastWhereverItIs() {
        Place gone = Place.of(Place.Activity.EXITED, "exited with status 0");

        assertThat(firstLineOf(RECEIVE, RECEIVE, RECEIVE, ALL)).startsWith("rank 3 ");
        assertThat(firstLineOf(gone, gone, gone, ASLEEP)).startsWith("rank 3 ");
        assertThat(firstLineOf(ALL, ALL, ALL, gone)).isEqualTo("rank 3 on b has gone (exited with status 0)");
    }

    @Test
    void ranksThatComputeInOneFunctionAreAlikeOnAnyLine() {
        Diagnosis first = Diagnoses.of(computingAt(1), computingAt(2));

        assertThat(first.text()).isEqualTo("ranks 0-1 on a are outside MPI, computing in f (x.c:1)\n");
        assertThat(first.isLike(Diagnoses.of(computingAt(3), computingAt(4)))).isTrue();
        assertThat(first.isLike(Diagnoses.of(computingAt(1), ALL))).isFalse();
    }

    @Test
    void ranksThatComputeInOneStrippedFileAreAlikeAtAnyAddress() {
        var here = new Place(Place.Activity.COMPUTING, "", "0x10dc", "app", "", false, "");
        var there = new Place(Place.Activity.COMPUTING, "", "0x10f0", "app", "", false, "");
        var elsewhere = new Place(Place.Activity.COMPUTING, "", "0x10f0", "libblas.so", "", false, "");

        assertThat(Diagnoses.of(here, there, elsewhere).text()).isEqualTo("""
                rank 2 on b is outside MPI, computing in 0x10f0 (libblas.so)
                ranks 0-1 are outside MPI, computing in 0x10dc (app)
                """);
    }

    @Test
    void withoutToolsItSaysWhatTheKernelAndPmiKnowAndWhatToInstall() {
        Place running = new Place(Place.Activity.COMPUTING, "", "", "", "", false, "install it");

        assertThat(Diagnoses.of(
                                step(RangeSet.EMPTY, IN_A_FENCE, STARTED, FINALIZED, UNKNOWN, EXITED),
                                running,
                                running,
                                running)
                        .text())
                .isEqualTo("""
                        rank 3 on b cannot be seen, because Wireup gets no answer from there
                        rank 4 on b has gone
                        rank 1 on a is running, in MPI or outside it, before MPI_Init
                        rank 2 on b is running, in MPI or outside it, after MPI_Finalize
                        rank 0 on a waits in a fence
                        not all can be seen of ranks 0-2 on a, b: install it
                        """);
    }

    @Test
    void manyPlacesFitAScreen() {
        Place[] places =
                IntStream.range(0, 100).mapToObj(rank -> in("MPI_Call" + rank)).toArray(Place[]::new);

        assertThat(Diagnoses.of(places).text().lines()).hasSize(21).contains("(--json has 80 more places)");
        assertThat((List<?>) Diagnoses.of(places).toFields().get("groups")).hasSize(100);
    }

    @Test
    void aTracebackGivesTheLastExceptionAndTheUsersOwnLine() {
        var exit = new Place(Place.Activity.IN_MPI, Place.FINALIZE, Place.PYTHON_EXIT, "", "", false, "");
        List<String> stderr = """
                Traceback (most recent call last):
                  File "/home/u/job.py", line 9, in <module>
                    solve()
                  File "/home/u/job.py", line 5, in solve
                    json.loads(text)
                  File "/usr/lib/python3.11/json/__init__.py", line 346, in loads
                    return decode(s)
                json.decoder.JSONDecodeError: no \u001b value
                """.lines().toList();

        assertThat(firstLineOf(ALL, Traceback.addTo(exit, stderr)))
                .isEqualTo("rank 1 on a waits in MPI_Finalize, after solve (job.py:5)"
                        + " raised json.decoder.JSONDecodeError: no \\x1b value");
        assertThat(Traceback.addTo(exit, List.of("done"))).isEqualTo(exit);
    }

    @Test
    void aColouredTracebackIsReadLikeAPlainOne() {
        var exit = new Place(Place.Activity.IN_MPI, Place.FINALIZE, Place.PYTHON_EXIT, "", "", false, "");
        List<String> stderr = """
                  File ~35m"/home/u/job.py"~0m, line ~35m5~0m, in ~35msolve~0m
                    raise ValueError("no mesh")
                ~1;35mValueError~0m: ~35mno mesh~0m
                """.replace("~", "\u001b[").lines().toList();

        assertThat(firstLineOf(Traceback.addTo(exit, stderr)))
                .endsWith("after solve (job.py:5) raised ValueError: no mesh");
    }

    @Test
    void aLongWaitNamesBothSidesAndTheFewerFirst() {
        StepView late = step(RangeSet.only(2), IN_A_FENCE, IN_A_FENCE, STARTED);
        StepView early = step(RangeSet.parse("0,2"), INITIALISED, IN_A_FENCE, INITIALISED);

        assertThat(StatusText.ofBothSides(late, "MPI_Init"))
                .isEqualTo("waiting in a fence for rank 2 on b (30 s so far): ranks 0-1 on a are there, in MPI_Init");
        assertThat(StatusText.ofBothSides(early, "MPI_Finalize"))
                .isEqualTo(
                        "rank 1 on a is waiting in a fence of MPI_Finalize for rank 0 on a; rank 2 on b (30 s so far)");
    }
}
