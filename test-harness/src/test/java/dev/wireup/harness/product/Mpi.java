package dev.wireup.harness.product;

import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** A library, and the settings that choose its way to PMI. */
public enum Mpi {
    MPICH_4(null, ""),
    MPICH_5("mpich5", ""),
    MVAPICH("mvapich", ""),
    MVAPICH_PMI_2("mvapich", "MPIR_CVAR_PMI_VERSION=2"),
    INTEL("impi", ""),
    INTEL_OVER_LIBPMI2("impi", "I_MPI_PMI_LIBRARY=$(cc -print-file-name=libpmi2.so)"),
    OPEN_MPI_4(null, ""),
    OPEN_MPI_5("ompi5", "");

    /** Between faked nodes, the libraries' own traffic stays on loopback. */
    private static final String LOOPBACK =
            "UCX_NET_DEVICES=lo FI_PROVIDER=tcp FI_TCP_IFACE=lo OMPI_MCA_btl_tcp_if_include=lo ";

    private final String environment;
    private final String settings;

    Mpi(String environment, String settings) {
        this.environment = environment;
        this.settings = settings;
    }

    public String settings() {
        return LOOPBACK + settings;
    }

    /** The six libraries, each with its usual settings. */
    static List<Mpi> libraries() {
        return Stream.of(values()).filter(mpi -> mpi.settings.isEmpty()).toList();
    }

    public boolean isOpenMpi() {
        return this == OPEN_MPI_4 || this == OPEN_MPI_5;
    }

    /** The command for a Python whose mpi4py uses this library. One built for MPICH 5 fits the others of its ABI. */
    String python() {
        String mpich5 = " " + Needs.conda("mpich5") + "/bin/python";
        return switch (this) {
            case OPEN_MPI_4 -> "/usr/bin/python3";
            case OPEN_MPI_5 -> Needs.conda("ompi5") + "/bin/python";
            case MPICH_5 -> mpich5;
            case MPICH_4 -> "env LD_PRELOAD=libmpich.so.12" + mpich5;
            default -> "env LD_PRELOAD=" + Needs.conda(environment) + "/lib/libmpi.so" + mpich5;
        };
    }

    public String flags() {
        // Intel's runtime has no headers, and shares MPICH's ABI.
        String debianHeaders = "-isystem /usr/include/$(cc -dumpmachine)/mpich";
        if (this == OPEN_MPI_4) {
            return "$(mpicc.openmpi --showme:compile) $(mpicc.openmpi --showme:link)";
        } else if (environment == null) {
            return debianHeaders + " -lmpich";
        }
        Path prefix = Needs.conda(environment);
        return (environment.equals("impi") ? debianHeaders : "-isystem " + prefix + "/include") + " -L" + prefix
                + "/lib -Wl,-rpath," + prefix + "/lib,--allow-shlib-undefined "
                + (environment.equals("impi") ? "-l:libmpi.so.12" : "-lmpi");
    }
}
