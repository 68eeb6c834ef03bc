package dev.wireup.harness.socket;

import static org.assertj.core.api.Assertions.assertThat;

import dev.wireup.stepd.StepOutcome;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SeveralRanksTest {
    @TempDir
    Path folder;

    @Test
    void aFenceJoinsBothVersionsAndHoldsUntilTheLastRankComes() throws Exception {
        try (var step = TestStep.onOneNode(folder, 2)) {
            WireClient one = step.connect(0).init(1);
            WireClient two = step.connect(1).init(2);
            one.ask("cmd=put kvsname=" + step.kvsName() + " key=a value=x;y");
            one.send("cmd=barrier_in");
            two.ask("cmd=kvs-put;key=b;value=p;;q r;");
            two.ask("cmd=job-getid;");
            assertThat(one.hasReply()).isFalse();

            assertThat(two.ask("cmd=kvs-fence;")).isEqualTo("cmd=kvs-fence-response;rc=0;");

            assertThat(one.receive()).isEqualTo("cmd=barrier_out rc=0 tag=0");
            assertThat(one.ask("cmd=get kvsname=" + step.kvsName() + " key=b")).endsWith(" value=p;q r");
            assertThat(two.ask("cmd=kvs-get;key=a;")).endsWith(";value=x;;y;");
        }
    }

    @Test
    void aRanksThreadsWaitInSeveralGroupsAndAskOtherThingsMeanwhile() throws Exception {
        try (var step = TestStep.onOneNode(folder, 3)) {
            WireClient threaded = step.connect(0).init(1);
            threaded.send("cmd=barrier_in group=1,0:11");
            threaded.send("cmd=barrier_in group=0,2:22");
            assertThat(threaded.ask("cmd=get_appnum")).startsWith("cmd=appnum");

            assertThat(step.connect(2).init(1).ask("cmd=barrier_in group=0,2:22"))
                    .endsWith(" tag=22");
            assertThat(threaded.receive()).endsWith(" tag=22");
            WireClient last = step.connect(1).init(1);
            assertThat(last.ask("cmd=barrier_in group=0,2:22")).endsWith("msg=invalid_group");
            assertThat(last.ask("cmd=barrier_in group=1,0:11")).endsWith(" tag=11");
            assertThat(threaded.receive()).endsWith(" tag=11");
        }
    }

    @Test
    void aWaitingGetIsAnsweredByALaterPut() throws Exception {
        try (var step = TestStep.onOneNode(folder, 2)) {
            WireClient waiter = step.connect(0).init(2);
            waiter.send("cmd=info-getnodeattr;thrid=a;key=k;wait=TRUE;");
            assertThat(waiter.ask("cmd=job-getid;thrid=b;")).contains("thrid=b;");

            step.connect(1).init(2).ask("cmd=info-putnodeattr;key=k;value=v;");

            assertThat(waiter.receive()).isEqualTo("cmd=info-getnodeattr-response;thrid=a;rc=0;found=TRUE;value=v;");
        }
    }

    @Test
    void aWaitingGetThatNobodyIsLeftToAnswerNamesTheRankThatLeft() throws Exception {
        try (var step = TestStep.onOneNode(folder, 3)) {
            step.connect(1).init(2).send("cmd=info-getnodeattr;key=k;wait=TRUE;");
            step.connect(2).init(2).send("cmd=info-getnodeattr;key=k;wait=TRUE;");
            step.exit(0, 0);

            assertThat(step.awaitFailure().message())
                    .isEqualTo("rank 0 on alpha exited while other ranks were waiting for it to put a node attribute");
        }
    }

    @Test
    void aWaitingGetBlamesTheLastRankThatCouldHaveAnsweredIt() throws Exception {
        try (var step = TestStep.onOneNode(folder, 3)) {
            step.connect(0).init(2).ask("cmd=finalize;");
            step.connect(2).init(2).send("cmd=info-getnodeattr;key=k;wait=TRUE;");
            step.connect(1).init(2).close();
            step.exit(1, 42);

            assertThat(step.awaitFailure()).hasToString("rank 1 on alpha exited with status 42");
        }
    }

    @Test
    void aThreadedRankThatIsLeftAloneMayAnswerItsOwnWaitingGet() throws Exception {
        try (var step = TestStep.onOneNode(folder, 2)) {
            WireClient threaded = step.connect(1).init(2);
            step.exit(0, 0);
            threaded.send("cmd=info-getnodeattr;thrid=a;key=k;wait=TRUE;");
            threaded.ask("cmd=name-lookup;thrid=b;name=by way of the root;");

            assertThat(threaded.ask("cmd=info-putnodeattr;thrid=b;key=k;value=v;"))
                    .endsWith("value=v;");
            assertThat(step.hasFailed()).isFalse();
        }
    }

    @Test
    void aRankThatLeavesFromInsideOneRoundIsMissedInAnother() throws Exception {
        try (var step = TestStep.onOneNode(folder, 2)) {
            WireClient leaving = step.connect(0).init(1);
            leaving.send("cmd=barrier_in group=0,1:5");
            leaving.ask("cmd=finalize");
            step.exit(0, 0);
            WireClient staying = step.connect(1).init(1);

            staying.send("cmd=barrier_in");

            assertThat(step.awaitFailure().message()).startsWith("rank 0 on alpha exited while other ranks");
        }
    }

    @Test
    void anAbortIsHeardBehindRequestsThatWaitForAFence() throws Exception {
        try (var step = TestStep.onOneNode(folder, 2)) {
            step.connect(0).init(1).write("cmd=barrier_in\ncmd=get_appnum\ncmd=abort exitcode=7\n");

            assertThat(step.awaitFailure().exitStatus()).isEqualTo(7);
        }
    }

    @Test
    void requestsThatARankSentWithoutWaitingBeforeItExitedBreakNoLimit() throws Exception {
        try (var step = TestStep.onOneNode(folder, 1)) {
            step.connect(0).init(1).write("cmd=lookup_name service=s\n".repeat(3000) + "cmd=finalize\n");
            step.exit(0, 0);

            assertThat(step.client().fini(Duration.ofSeconds(20)).failure()).isEmpty();
        }
    }

    @Test
    void aRankThatLeavesARingIsNamed() throws Exception {
        try (var step = TestStep.onOneNode(folder, 2)) {
            step.connect(0).init(2).send("cmd=ring;ring-count=1;ring-left=a;ring-right=a;");
            step.exit(1, 0);

            assertThat(step.awaitFailure().message())
                    .startsWith("rank 1 on alpha")
                    .endsWith("in a ring exchange");
        }
    }

    @Test
    void aRankOutsideTheGroupMayLeaveWhileTheGroupWaits() throws Exception {
        try (var step = TestStep.onOneNode(folder, 3)) {
            WireClient first = step.connect(0).init(1);
            first.send("cmd=barrier_in group=0,1:1");
            step.exit(2, 0);

            step.connect(1).init(1).ask("cmd=barrier_in group=0,1:1");

            assertThat(first.receive()).isEqualTo("cmd=barrier_out rc=0 tag=1");
            assertThat(step.hasFailed()).isFalse();
        }
    }

    @Test
    void finalizeAndTaskExitEachCloseOneSocketAndNoOther() throws Exception {
        try (var step = TestStep.onOneNode(folder, 3)) {
            WireClient finalizing = step.connect(0).init(1);
            WireClient exiting = step.connect(1);
            WireClient staying = step.connect(2).init(1);

            finalizing.ask("cmd=finalize");
            step.exit(1, 0);

            assertThat(finalizing.isAtEnd()).isTrue();
            assertThat(exiting.isAtEnd()).isTrue();
            assertThat(staying.ask("cmd=get_appnum")).isEqualTo("cmd=appnum rc=0 appnum=0");
        }
    }

    @Test
    void whatARankWroteBeforeItsExitCountsEvenIfTheExitIsReportedFirst() throws Exception {
        for (int round = 0; round < 50; round++) {
            try (var step = TestStep.onOneNode(folder, 1)) {
                step.connect(0)
                        .write("cmd=init pmi_version=1 pmi_subversion=1\ncmd=barrier_in\ncmd=abort exitcode=7\n");
                step.exit(0, 0);

                assertThat(step.awaitFailure().exitStatus()).isEqualTo(7);
            }
        }
    }

    @Test
    void aClientThatReadsNoRepliesStopsBeingReadAndLosesNone() throws Exception {
        try (var step = TestStep.onOneNode(folder, 2)) {
            WireClient deaf = step.connect(0).init(2);
            WireClient other = step.connect(1).init(2);
            String value = "v".repeat(16_384);
            deaf.ask("cmd=kvs-put;key=big;value=" + value + ";");
            deaf.write(WireClient.framed("cmd=kvs-get;key=big;").repeat(2000)
                    + WireClient.framed("cmd=kvs-put;key=after;value=v;"));

            for (int turn = 0; turn < 100; turn++) {
                assertThat(other.ask("cmd=kvs-get;key=after;")).endsWith("found=FALSE;");
            }

            for (int reply = 0; reply < 2000; reply++) {
                assertThat(deaf.receive()).endsWith("=" + value + ";");
            }
            assertThat(deaf.receive()).isEqualTo("cmd=kvs-put-response;rc=0;");
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            cmd=kvs-put;key=k%d;value=%s;                      | 128 MiB for keys, attributes and barrier groups
            cmd=info-putnodeattr;key=k%d;value=%s;             | 128 MiB for keys, attributes and barrier groups
            cmd=name-publish;name=k%d;port=%s;                 | 16 MiB for published names
            cmd=info-getnodeattr;thrid=%d;key=k;wait=TRUE;x=%s;| 256 unanswered PMI requests
            """)
    void aRankPastALimitIsNamedWithTheLimit(String request, String limit) throws Exception {
        try (var step = TestStep.onOneNode(folder, 2)) {
            WireClient greedy = step.connect(1).init(2);
            String value = "v".repeat(16_000);
            // The flood ends with an exception, when the step closes the socket.
            var flood = new FutureTask<>(() -> {
                for (int count = 0; count < 9000; count++) {
                    greedy.send(request.formatted(count, value));
                    if (!request.contains("thrid")) {
                        greedy.receive();
                    }
                }
                return true;
            });
            new Thread(flood).start();

            assertThat(step.awaitFailure().message()).isEqualTo("rank 1 on alpha exceeded the limit of " + limit);
        }
    }

    @Test
    void aRankCannotBeClaimedTwiceAndAWrongClaimHarmsNobody() throws Exception {
        try (var step = TestStep.onOneNode(folder, 2)) {
            WireClient owner = step.connect(0).init(1);

            assertThat(step.connect(0).receive()).endsWith("msg=no_such_rank");
            assertThat(step.connectUnnamed(0).ask("cmd=abort exitcode=1")).endsWith("msg=no_such_rank");

            assertThat(owner.ask("cmd=get_appnum")).isEqualTo("cmd=appnum rc=0 appnum=0");
            assertThat(step.hasFailed()).isFalse();
        }
    }

    @Test
    void ranksThatStillWaitWhenTheStepEndsGetAnError() throws Exception {
        try (var step = TestStep.onOneNode(folder, 2)) {
            WireClient waiter = step.connect(0).init(1);
            waiter.send("cmd=barrier_in group=WORLD:3");
            waiter.ask("cmd=get_appnum");

            StepOutcome outcome = step.client().fini(Duration.ZERO);

            assertThat(outcome).hasToString("the step was ended before ranks 0-1 had exited");
            assertThat(waiter.receive()).isEqualTo("cmd=barrier_out rc=1 msg=step_ended");
            assertThat(waiter.isAtEnd()).isTrue();
        }
    }
}
