package dev.wireup.harness.product;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** In a network namespace of their own, where no port is taken. What serves a node's own ranks is on 127.0.0.1. */
@Tag("network")
class PortRangeIT extends PoolFixture {
    private static final String PRELUDE = """
            ip link set lo up
            ip address add 10.0.0.1/32 dev lo
            ports() { ss -Hltn not src 127.0.0.1 | awk '{ sub(/.*:/, "", $4); print $4 }' | sort | xargs; }
            export -f ports
            """;

    private Result alone(String script) throws Exception {
        Needs.root();
        write("script", PRELUDE + script);
        return run("unshare --net bash script");
    }

    @Test
    void theRootAndTheDaemonsKeepToTheRangeAndADaemonThatFindsNoPortStillRuns() throws Exception {
        alone("mpiexec --port-range 5000-5001 -launcher fork -hosts a,b,c --tree kary:1 -iface 10.0.0.1 bash -c ports")
                .printed("5000 5001", "5000 5001", "5000 5001");
    }

    @Test
    void aRangeThatTheNameserverHasUsedUpIsAnError() throws Exception {
        Result result = alone("""
                export MPIEXEC_PORT_RANGE=5000:5000
                exec 3< <(exec wireup nameserver); server=$!
                head -1 <&3
                mpiexec -launcher fork -hosts a,b true; status=$?
                kill $server; wait $server; exit $status
                """);

        result.failed(1, "cannot listen on localhost at any port of the range 5000: ");
        assertThat(result.lines()).containsExactly("127.0.0.1:5000");
    }

    @Test
    void aPoolAndItsJobsKeepToThePoolsRangeUnlessAJobHasItsOwn() throws Exception {
        alone("WIREUP_PORT_RANGE=5000-5001 wireup pool start --warm-up 0 -launcher fork -hosts a"
                        + " -iface 10.0.0.1 --name "
                        + name
                        + "; " + pooled + "mpiexec bash -c ports"
                        + "; mpiexec --port-range 6000 bash -c ports | sed s/500[01]/pool/")
                .printed("5000 5001", "pool 6000");
    }
}
