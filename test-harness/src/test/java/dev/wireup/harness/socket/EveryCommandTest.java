package dev.wireup.harness.socket;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Each script runs twice: with whole requests, and with the agent reading every request one byte at a time. */
class EveryCommandTest {
    private static final String PMI_1 = """
            cmd=get_maxes => cmd=maxes rc=1 msg=init_must_come_first
            cmd=init pmi_version=3 pmi_subversion=0 \
            => cmd=response_to_init rc=-1 msg=unsupported_version pmi_version=2 pmi_subversion=0
            cmd=init pmi_version=1 pmi_subversion=1 => cmd=response_to_init rc=0 pmi_version=1 pmi_subversion=2
            cmd=get_maxes => cmd=maxes rc=0 kvsname_max=256 keylen_max=64 vallen_max=16384
            cmd=get_appnum => cmd=appnum rc=0 appnum=0
            cmd=get_my_kvsname => cmd=my_kvsname rc=0 kvsname=JOB
            cmd=get_universe_size => cmd=universe_size rc=0 size=1
            cmd=get kvsname=JOB key=PMI_process_mapping => cmd=get_result rc=0 value=(vector,(0,1,1))
            cmd=get kvsname=JOB key=k => cmd=get_result rc=-1 msg=key_not_found
            cmd=put kvsname=JOB key=k value=first => cmd=put_result rc=0
            cmd=put kvsname=JOB key=k value=a=b c\\;\u00ff => cmd=put_result rc=0
            cmd=put kvsname=JOB key=empty value= => cmd=put_result rc=0
            cmd=barrier_in => cmd=barrier_out rc=0 tag=0
            cmd=get kvsname=JOB key=k => cmd=get_result rc=0 value=a=b c\\;\u00ff
            cmd=get kvsname=JOB key=empty => cmd=get_result rc=0
            cmd=barrier_in group=WORLD:5 => cmd=barrier_out rc=0 tag=5
            cmd=barrier_in group=NODE:6 => cmd=barrier_out rc=0 tag=6
            cmd=barrier_in group=0:-7 => cmd=barrier_out rc=0 tag=-7
            cmd=barrier_in group=0,1:7 => cmd=barrier_out rc=1 msg=invalid_group
            cmd=barrier_in group=0,0:7 => cmd=barrier_out rc=1 msg=invalid_group
            cmd=put kvsname=JOB key=PMI_process_mapping value=v => cmd=put_result rc=1 msg=key_is_read_only
            cmd=barrier_in group=some:7 => cmd=barrier_out rc=1 msg=invalid_group
            cmd=publish_name service=the sea port=p#1$ => cmd=publish_result rc=0
            cmd=publish_name service=the sea port=p#2$ => cmd=publish_result rc=1 msg=name_already_published
            cmd=lookup_name service=the sea => cmd=lookup_result rc=0 port=p#1$
            cmd=unpublish_name service=the sea => cmd=unpublish_result rc=0
            cmd=lookup_name service=the sea => cmd=lookup_result rc=1 msg=name_not_found
            cmd=unpublish_name service=the sea => cmd=unpublish_result rc=1 msg=name_not_found
            mcmd=spawn|totspawns=2|spawnssofar=1|endcmd|mcmd=spawn|nprocs=1|execname=a|endcmd \
            => cmd=spawn_result rc=1 msg=spawn_not_supported
            cmd=levitate => cmd=levitate_result rc=1 msg=unknown_command
            cmd=put kvsname=JOB key=k => cmd=put_result rc=1 msg=missing_value
            cmd=put kvsname=other key=k value=v => cmd=put_result rc=1 msg=unknown_kvsname
            cmd=get kvsname=other key=k => cmd=get_result rc=1 msg=unknown_kvsname
            cmd=get kvsname=JOB key=LONG => cmd=get_result rc=1 msg=key_longer_than_64_bytes
            cmd=init pmi_version=1 pmi_subversion=1 => cmd=response_to_init rc=0 pmi_version=1 pmi_subversion=2
            cmd=get kvsname=JOB key=k => cmd=get_result rc=0 value=a=b c\\;\u00ff
            cmd=finalize => cmd=finalize_ack rc=0
            """;

    private static final String PMI_2 = """
            cmd=init pmi_version=2 pmi_subversion=0 => cmd=response_to_init rc=0 pmi_version=2 pmi_subversion=0
            cmd=fullinit; => cmd=fullinit-response;rc=0;pmi-version=2;pmi-subversion=0;rank=0;size=1;appnum=0;\
            debugged=FALSE;pmiverbose=FALSE;
            cmd=job-getid;thrid=0x7; => cmd=job-getid-response;thrid=0x7;rc=0;jobid=JOB;
            cmd=info-getjobattr;key=universeSize; => cmd=info-getjobattr-response;rc=0;found=TRUE;value=1;
            cmd=info-getjobattr;key=PMI_process_mapping; \
            => cmd=info-getjobattr-response;rc=0;found=TRUE;value=(vector,(0,1,1));
            cmd=info-getjobattr;key=PMI_hwloc_xmlfile; => cmd=info-getjobattr-response;rc=0;found=FALSE;
            cmd=info-getnodeattr;key=a;wait=FALSE; => cmd=info-getnodeattr-response;rc=0;found=FALSE;
            cmd=info-putnodeattr;key=a;value=b; => cmd=info-putnodeattr-response;rc=0;
            cmd=info-getnodeattr;key=a;wait=TRUE; => cmd=info-getnodeattr-response;rc=0;found=TRUE;value=b;
            cmd=info-getnodeattr;key=a;wait=soon; => cmd=info-getnodeattr-response;rc=1;errmsg=invalid_wait;
            cmd=kvs-put;key=k;value=a;;b=c|d; => cmd=kvs-put-response;rc=0;
            cmd=kvs-fence; => cmd=kvs-fence-response;rc=0;
            cmd=kvs-get;jobid=;srcid=-1;key=k; => cmd=kvs-get-response;rc=0;found=TRUE;value=a;;b=c|d;
            cmd=kvs-get;jobid=JOB;srcid=0;key=-NONEXIST-KEY; => cmd=kvs-get-response;rc=0;found=FALSE;
            cmd=kvs-get;jobid=other;srcid=0;key=k; => cmd=kvs-get-response;rc=1;errmsg=unknown_kvsname;
            cmd=get kvsname=JOB key=k => cmd=get_result rc=1 msg=value_holds_a_newline
            cmd=ring;ring-count=1;ring-left=l;ring-right=r; \
            => cmd=ring-response;rc=0;ring-count=0;ring-left=r;ring-right=l;
            cmd=ring;ring-count=x;ring-left=l;ring-right=r; => cmd=ring-response;rc=1;errmsg=invalid_ring-count;
            cmd=name-publish;name=sea;port=p;infokeycount=0; => cmd=name-publish-response;rc=0;
            cmd=name-publish;name=sea;port=q; => cmd=name-publish-response;rc=1;errmsg=name_already_published;
            cmd=name-lookup;name=sea; => cmd=name-lookup-response;rc=0;value=p;port=p;
            cmd=name-unpublish;name=sea; => cmd=name-unpublish-response;rc=0;
            cmd=name-lookup;name=sea; => cmd=name-lookup-response;rc=1;errmsg=name_not_found;
            cmd=name-unpublish;name=sea; => cmd=name-unpublish-response;rc=1;errmsg=name_not_found;
            cmd=spawn;ncmds=1;subcmd=a;maxprocs=1;argc=0; => cmd=spawn-response;rc=1;errmsg=spawn_not_supported;
            cmd=job-connect;jobid=x; => cmd=job-connect-response;rc=1;errmsg=unknown_jobid;
            cmd=job-disconnect;jobid=x; => cmd=job-disconnect-response;rc=0;
            cmd=levitate; => cmd=levitate-response;rc=1;errmsg=unknown_command;
            key=k; => cmd=unknown-response;rc=1;errmsg=unknown_command;
            cmd=kvs-put;value=v; => cmd=kvs-put-response;rc=1;errmsg=missing_key;
            cmd=init pmi_version=2 pmi_subversion=0 => cmd=response_to_init rc=0 pmi_version=2 pmi_subversion=0
            cmd=finalize; => cmd=finalize-response;rc=0;
            """;

    @TempDir
    Path folder;

    @ParameterizedTest
    @CsvSource({"1, false", "1, true", "2, false", "2, true"})
    void everyCommandGetsItsReplyAndFinalizeEndsTheStream(int version, boolean cut) throws Exception {
        try (var step = TestStep.onOneNode(folder, 1)) {
            WireClient rank = connect(step, cut);
            for (String[] exchange : script(version, step)) {
                assertThat(rank.ask(exchange[0])).isEqualTo(exchange[1]);
            }
            assertThat(rank.isAtEnd()).isTrue();
            step.exit(0, 0);
            assertThat(step.client().fini(Duration.ofSeconds(20)).failure()).isEmpty();
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2})
    void requestsSentWithoutWaitingAreAnsweredInOrder(int version) throws Exception {
        try (var step = TestStep.onOneNode(folder, 1)) {
            WireClient rank = step.connect(0);
            var all = new StringBuilder();
            for (String[] exchange : script(version, step)) {
                // A group barrier is for threads, which tell replies apart by its tag.
                if (!exchange[0].contains("group=")) {
                    all.append(exchange[0].endsWith(";") ? WireClient.framed(exchange[0]) : exchange[0] + "\n");
                }
            }
            rank.write(all.toString());
            for (String[] exchange : script(version, step)) {
                if (!exchange[0].contains("group=")) {
                    assertThat(rank.receive()).isEqualTo(exchange[1]);
                }
            }
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            1 | cmd=abort exitcode=7 message=no luck       | 7   | aborted with code 7: no luck
            1 | cmd=abort exitcode=-1                      | 255 | aborted with code -1
            1 | cmd=abort exitcode=0                       | 1   | aborted with code 0
            1 | cmd=abort exitcode=512 message=a\u001b[2Jb | 1   | aborted with code 512: a\\x1b[2Jb
            2 | cmd=abort;isworld=TRUE;msg=gave up;; sorry;| 1   | aborted with code 1: gave up; sorry
            2 | cmd=abort;exitcode=3;message=no;           | 3   | aborted with code 3: no
            """)
    void anAbortCutAtEveryByteFailsTheStep(int version, String abort, int status, String what) throws Exception {
        try (var step = TestStep.onOneNode(folder, 1)) {
            connect(step, true).init(version).send(abort);

            assertThat(step.awaitFailure().exitStatus()).isEqualTo(status);
            assertThat(step.awaitFailure().message()).isEqualTo("rank 0 on alpha " + what);
        }
    }

    private static WireClient connect(TestStep step, boolean cut) throws IOException {
        WireClient rank = step.connectUnnamed(0);
        rank.setTrickling(cut);
        rank.write(new String(step.task(0).preamble(), ISO_8859_1));
        return rank;
    }

    private static List<String[]> script(int version, TestStep step) {
        return (version == 1 ? PMI_1 : PMI_2)
                .lines()
                .map(line -> line.replace("JOB", step.kvsName()).replace("LONG", "k".repeat(65)))
                .map(line -> line.replace('|', '\n').split(" => ", 2))
                .toList();
    }
}
