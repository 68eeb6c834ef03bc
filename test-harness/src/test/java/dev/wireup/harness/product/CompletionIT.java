package dev.wireup.harness.product;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Types into real shells on a terminal, where the commands only print the words that they end up with. */
class CompletionIT extends ProductFixture {
    /** What is typed, with ^ for the Tab key, and the words that come of it. */
    private static final List<List<String>> CASES =
            """
            wireup doc^                                   | doctor
            wireup po^sto^--n^te^                         | pool,stop,--name,tests
            wireup pool start --idle^                     | pool,start,--idle-timeout
            wireup pool start --tree bin^                 | pool,start,--tree,binomial
            wireup pool start --timel^                    | pool,start,--timel
            wireup pool run --tree fl^-- printen^inp^     | pool,run,--tree,flat,--,printenv,input.dat
            wireup stacks --f^                            | stacks,--full
            wireup status -j^                             | status,-json
            wireup why JOB^x                              | why,JOB,x
            wireup daemon --secret-file inp^              | daemon,--secret-file,input.dat
            wireup doctor -launcher fo^zeb^               | doctor,-launcher,fork,zebra1
            wireup run --timel^                           | run,--timeline
            mpiexec --encrypt ne^                         | --encrypt,never
            mpirun --oversu^                              | --oversubscribe
            mpiexec -oversu^                              | -oversubscribe
            mpiexec --prepend-r^                          | --prepend-rank
            mpiexec -n 4 --bind-to so^                    | -n,4,--bind-to,socket
            mpiexec --BIND-TO so^                         | --BIND-TO,socket
            mpiexec --pmi=li^                             | --pmi=libpmi
            mpiexec --tree=flat --modex di^               | --tree=flat,--modex,direct
            mpiexec -hosts zeb^                           | -hosts,zebra1
            mpiexec -hosts a:2,zeb^                       | -hosts,a:2,zebra1
            mpiexec -f my^                                | -f,my hosts
            mpiexec -f my\\ h^                            | -f,my hosts
            mpiexec --hostfile=inp^                       | --hostfile=input.dat
            mpiexec -wdir in^x                            | -wdir,inner/x
            mpiexec -iface lo^x                           | -iface,lo,x
            mpiexec -x SOME_V^                            | -x,SOME_VARIABLE
            mpiexec --forward-signals SIGUR^              | --forward-signals,SIGURG
            mpiexec --display map,top^                    | --display,map,topo
            mpiexec -n in^                                | -n,in
            mpiexec -env A b ./s^                         | -env,A,b,./solver
            mpiexec -env A=b ./s^                         | -env,A=b,./solver
            mpiexec -s ./solver inp^                      | -s,./solver,input.dat
            mpiexec -s 1-2 ./s^                           | -s,1-2,./solver
            mpiexec printen^inp^                          | printenv,input.dat
            mpiexec ./solver --oversu^                    | ./solver,--oversu
            mpiexec ./solver : --oversu^                  | ./solver,:,--oversubscribe
            """.lines().map(line -> List.of(line.split(" +\\| ", -1))).toList();

    private static final String COMMANDS = """
            mpiexec() { local IFS=,; printf '\\nwords: %s\\n' "$*"; }
            mpirun() { mpiexec "$@"; }
            wireup() { if [ "$*" = 'pool list' ]; then echo 'tests: pid 1'; else mpiexec "$@"; fi; }
            export SOME_VARIABLE=1
            """;

    @ParameterizedTest
    @ValueSource(strings = {"bash", "bash with its package", "zsh"})
    void commandsOptionsAndValuesAreCompleted(String shell) throws Exception {
        String share = PRODUCT + "/share";
        write(
                ".bashrc",
                COMMANDS
                        + (shell.equals("bash")
                                ? "source " + share + "/bash-completion/completions/wireup"
                                : "XDG_DATA_DIRS=" + share + "; source /usr/share/bash-completion/bash_completion"));
        write(".zshrc", COMMANDS + "fpath+=(" + share + "/zsh/site-functions); autoload compinit; compinit -u -D");
        Running job = start("exec mpiexec sh -c 'echo ready; exec sleep 100'").awaitReady(1);
        String id = String.valueOf(job.process().pid());
        write(
                "typed",
                CASES.stream()
                                .map(each -> each.get(0).replace("JOB", id).replace('^', '\t') + "\n")
                                .collect(Collectors.joining())
                        + "exit\n");

        Result result = run("""
                mkdir -p .ssh work/inner; echo 'zebra1 ssh-ed25519 AAAA' >.ssh/known_hosts; cd work
                touch input.dat 'my hosts' inner/some; install /dev/null solver; touch solver.c
                TERM=vt100 SHELL=/bin/sh script -qec '%s -i' /dev/null <../typed
                """.formatted(shell.split(" ", -1)[0]));
        job.process().destroy();

        assertThat(result.stdout().lines().filter(line -> line.startsWith("words: ")))
                .containsExactlyElementsOf(CASES.stream()
                        .map(each -> "words: " + each.get(1).replace("JOB", id))
                        .toList());
    }
}
