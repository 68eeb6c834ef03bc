package dev.wireup.harness.product;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Output that is enough to widen pipes, to use arrays again and to return credit in lumps. */
class FloodIT extends ProductFixture {
    @ParameterizedTest
    @ValueSource(strings = {"-n 2", "-launcher fork -hosts a,b --tree kary:1 --encrypt always"})
    void eachRanksLinesArriveWholeAndInOrder(String options) throws Exception {
        write("lines", "seq -f \"$1 %0100.0f\" 150000");

        run("mpiexec " + options + " sh -c 'exec sh lines $PMI_RANK' | cat >all;"
                        + " for rank in 0 1; do grep \"^$rank \" all | cmp - <(sh lines $rank); done; wc -l <all")
                .printed("300000");
    }
}
