package dev.wireup.harness.product;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a user is told about a host that lacks something. A script on this machine is the remote shell. */
class DaemonAdviceIT extends ProductFixture {
    private static final String REMOTE = " -iface lo -launcher-exec ./remote ";

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            exit 255                                      | make 'ssh a true' work
            set -- "${@//bin?wireup/bin/absent}"          | install Wireup at the same path
            set -- "${@//*bin?wireup/$PWD/other}"         | install the same version
            export WIREUP_JAVA=/absent                    | install Java 17
            if [ "$2 $4" = 'stepd ' ]; then exit 1; fi    | let the hosts connect to this machine
            """)
    void theDoctorFindsWhatTheHostLacks(String defect, String advice) throws Exception {
        write("remote", "#!/bin/bash\nshift\n" + defect + "\nexec sh -c \"$*\"\n");
        write("other", "#!/bin/sh\nexit 1\n");

        Result result = run("chmod +x remote other; WIREUP_CACHE=none wireup doctor" + REMOTE + "a");

        assertThat(result.stdout()).containsSubsequence("FAILED  cannot start the daemon on a", "to do: " + advice);
        assertThat(result.status()).isOne();
    }

    @Test
    void theDoctorFindsThatTheDirectoryIsMissing() throws Exception {
        assertThat(run("wireup doctor -launcher fork -wdir /absent a b").stdout())
                .contains("to do: run from a directory that every host has");
    }

    @Test
    void aDaemonWithAnotherSecretOrNoneNamesTheFile() throws Exception {
        write("remote", "#!/bin/sh\nshift\neval \"$DEFECT\"\nexec sh -c \"$*\"\n");
        String mpiexec = " mpiexec" + REMOTE + "--secret-file secret -hosts a true";
        String setUp = "chmod +x remote; echo correct horse battery staple >secret; DEFECT=";

        assertThat(run(setUp + "'echo some other long enough text >secret'" + mpiexec)
                        .failed(1, "cannot start the daemon on a: cannot reach mpiexec")
                        .stderr())
                .containsPattern("this host's secret is from '.*/secret'");
        assertThat(run(setUp + "'rm secret'" + mpiexec)
                        .failed(1, "cannot start the daemon on a")
                        .stderr())
                .containsPattern("cannot read '.*/secret'");
    }
}
