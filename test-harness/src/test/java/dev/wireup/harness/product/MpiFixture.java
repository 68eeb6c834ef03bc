package dev.wireup.harness.product;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;

/** Builds the tests' C programs. After every test no shared memory of an MPI library may be left. */
@Tag("mpi")
public abstract class MpiFixture extends ProductFixture {
    public static final Path SOURCES = CHECKOUT.resolve("test-harness/src/test/c");
    public static final String CC = "cc -O1 -Wall -Wextra -Werror ";

    private Set<String> sharedMemoryBefore;

    @BeforeEach
    void noteSharedMemory() {
        sharedMemoryBefore = Set.of(new File("/dev/shm").list());
    }

    @AfterEach
    void noSharedMemoryIsLeft() {
        // A file of some other job on this machine goes away by itself.
        await().untilAsserted(() -> assertThat(new File("/dev/shm").list())
                .filteredOn(name -> name.matches("(mpich_|Intel_MPI_|wireup-|vader_|sm_segment).*"))
                .isSubsetOf(sharedMemoryBefore));
    }

    /** Makes ./app, and returns what must stand before a command that starts it. */
    protected String build(Mpi mpi) throws Exception {
        if (!Files.exists(folder.resolve("app"))) {
            run(CC + SOURCES + "/mpi-cases.c -o app " + mpi.flags()).ok();
        }
        return mpi.settings() + " ";
    }

    /** Makes ./load. */
    void buildLoad() throws Exception {
        run(CC + SOURCES + "/pmiload.c -o load").ok();
    }

    /** What "./app world" prints when the ranks are on nodes of these sizes, in order. */
    protected static String[] worldOf(int... nodeSizes) {
        int size = IntStream.of(nodeSizes).sum();
        var lines = new ArrayList<String>();
        for (int nodeSize : nodeSizes) {
            for (int local = 0; local < nodeSize; local++) {
                lines.add("rank=%d size=%d sum=%d node=%d app=0"
                        .formatted(lines.size(), size, size * (size - 1) / 2, nodeSize));
            }
        }
        return lines.toArray(String[]::new);
    }
}
