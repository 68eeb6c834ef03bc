package dev.wireup.harness.product;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;

/** Gives each test a name for a pool, and stops it. */
@Tag("pool")
abstract class PoolFixture extends MpiFixture {
    static final String TWO_NODES = "-launcher fork -hosts a:2,b:2";

    final String name = "test-" + UUID.randomUUID();

    /** With no Java to be found, a job that succeeds has not started cold. */
    final String pooled = "export WIREUP_POOL=" + name + " WIREUP_JAVA=/absent; ";

    void startPool(String options) throws Exception {
        run("wireup pool start --warm-up 0 --name " + name + " " + options).printed();
    }

    /** Its line of the list, or nothing. */
    String listed() throws Exception {
        return run("wireup pool list | sed -n 's/^" + name + ": //p'").ok().stdout();
    }

    /** The pool's own comes first. */
    List<ProcessHandle> jvms() throws Exception {
        long pid = Long.parseLong(listed().replaceFirst("(?s)pid (\\d+),.*", "$1"));
        return ProcessHandle.of(pid)
                .orElseThrow()
                .descendants()
                .filter(each -> each.info().command().orElse("").endsWith("/java"))
                .toList();
    }

    List<ProcessHandle> sleepers() {
        return processes().stream()
                .filter(each -> each.info().command().orElse("").endsWith("/sleep"))
                .toList();
    }

    @AfterEach
    void stopPool() throws Exception {
        run("wireup pool stop --name " + name);
        assertThat(new File("/tmp").list()).noneMatch(file -> file.endsWith(name));
    }
}
