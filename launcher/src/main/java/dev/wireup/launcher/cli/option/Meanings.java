package dev.wireup.launcher.cli.option;

import dev.wireup.launcher.help.OptionGroup;
import java.util.List;

/**
 * What each {@link Option} does, in the order in which it is shown. The help, the manual pages, the page of options and
 * the shells' completion are made from this. A text is Markdown: {@code [words][]} is a link, whose target stands at
 * the foot of the page of options. Its first sentence must make sense alone, since zsh shows only that.
 */
public final class Meanings {
    public static final List<OptionGroup> GROUPS = List.of(
            OptionGroup.of(
                    "Programs",
                    Option.RANKS.describe("""
                    Start N ranks of this program. By default there is one rank for each [slot][], or a single
                    rank if no host is named."""),
                    Option.DIRECTORY.describe("""
                    Start this program in the folder DIR. A relative name of the program is then relative to DIR
                    too."""),
                    Option.PATH.describe("""
                    Look for this program in the folders DIRS, with colons between them, before those of `PATH`."""),
                    Option.PSET.describe("""
                    Give the ranks of this program a name, as a [process set][] of PMIx. Open MPI 5.0.11 cannot
                    use it."""),
                    Option.CONFIG_FILE.describe("""
                    Read the programs and their options from a [config file][], which has one program on each
                    line.""")),
            OptionGroup.of(
                    "Environment variables",
                    Option.ENV.describe("Set a variable for this program. You can also write `NAME=VALUE`."),
                    Option.ENV_LIST.describe("""
                    Pass only these of your variables to this program. Put commas between the names."""),
                    Option.ENV_NONE.describe("Pass none of your variables to this program."),
                    Option.ENV_ALL.describe("Pass all of your variables to this program."),
                    Option.GLOBAL_ENV.describe("""
                    Set a variable for every program. You can also write `NAME=VALUE`. A program's own `-env` wins
                    over it."""),
                    Option.EXPORT.describe("""
                    Pass one of your variables to every program, or set it to VALUE. `-x 'PREFIX*'` passes all
                    that start with PREFIX. If several programs set the same name, each keeps its own value."""),
                    Option.GLOBAL_ENV_LIST.describe("""
                    Pass only these of your variables to every program. Put commas between the names."""),
                    Option.GLOBAL_ENV_NONE.describe("Pass none of your variables to any program."),
                    Option.GLOBAL_ENV_ALL.describe("""
                    Pass all of your variables to every program. This is the default."""),
                    Option.MCA.describe("""
                    Set a parameter of Open MPI, as the variable `OMPI_MCA_NAME`. Wireup itself obeys the
                    [parameters][] that are about launching."""),
                    Option.PRTE_MCA.describe("""
                    Set a parameter of PRRTE, which is Open MPI 5's launcher, as the variable `PRTE_MCA_NAME`."""),
                    Option.PMIX_MCA.describe("Set a parameter of the PMIx library, as the variable `PMIX_MCA_NAME`."),
                    Option.SET_ENV.describe("""
                    Set a variable. This option and the next three apply in the order in which you give them,
                    after all options above. Before the first program they hold for every program, and before a
                    later one for that one alone."""),
                    Option.UNSET_ENV.describe("""
                    Do not pass this variable. `'PREFIX*'` stands for all of yours that start with PREFIX."""),
                    Option.PREPEND_ENV.describe("""
                    Put VALUE before the value of a variable. The character in the brackets goes between the two,
                    as in `--prepend-env 'PATH[:]' /opt/bin`."""),
                    Option.APPEND_ENV.describe("""
                    Put VALUE after the value of a variable. The character in the brackets goes between the two."""),
                    Option.TUNE.describe("""
                    Read Open MPI's parameters and variables from these [parameter files][]. For a program of
                    Intel MPI, set `I_MPI_TUNING_BIN` instead."""),
                    Option.PREFIX.describe("""
                    Put `DIR/bin` first on the ranks' `PATH`, and `DIR/lib` first on their `LD_LIBRARY_PATH`.""")),
            OptionGroup.of(
                    "Input and output",
                    Option.LABEL.describe("Start each line of output with the rank that wrote it, as in `[3] `."),
                    Option.LABEL_PATTERN.describe("""
                    Start each line of output with TEXT. In it `%` works as in `-outfile-pattern`, except that
                    `%t` is the number of seconds since the job began."""),
                    Option.TIMESTAMPS.describe("""
                    Start each line of output with the time at which `mpiexec` got it. The time is in UTC, as in
                    `2031-05-04 12:30:59.123Z`."""),
                    Option.MERGE.describe("Send the ranks' stderr to where their stdout goes."),
                    Option.STDOUT_FILES.describe("""
                    Write the ranks' stdout to files, which are emptied first. In the name, `%r` is the rank, `%h`
                    the host, `%p` the host's number, `%t` the job's start in seconds since 1970, and `%%` a
                    percent sign. `%g` is 0, or the number of a group of [spawned][] ranks."""),
                    Option.STDERR_FILES.describe("""
                    Write the ranks' stderr to files, which are named as for `-outfile-pattern`."""),
                    Option.OUTPUT_FOLDER.describe("""
                    Also write each rank's output to `DIR/1/rank.N/stdout` and `stderr`, as Open MPI 4 does. N has
                    as many digits as the number of ranks, and spawned ranks use `DIR/2` and so on. `DIR:nojobid`
                    leaves the `1` out, and `DIR:nocopy` writes only the files."""),
                    Option.OUTPUT.describe("""
                    Choose how output is written, with Open MPI 5's [list of words][], such as
                    `tag,file=log,nocopy`. The words are `tag`, `rank`, `tag-fullname`, `tag-detailed`,
                    `timestamp`, `merge`, `xml`, `raw`, `dir=DIR`, `file=NAME`, `nocopy` and
                    `nojobid`.""").offering("tag tag-fullname tag-detailed timestamp merge xml raw"),
                    Option.XML.describe("""
                    Write the ranks' stdout and stderr to stdout, as XML. Each line becomes an element such as
                    `<stderr rank="3">text&#010;</stderr>`, inside one `<mpirun>`."""),
                    Option.XML_FILE.describe("Write the ranks' output to FILE, as the XML of `--xml`."),
                    Option.PROCESS_TABLE.describe("""
                    List the ranks' processes once all have started. Each that still runs gets a line such as
                    `(rank, host, exe, pid) = (0, a, ./app, 4711)`. The list goes to stdout, or with `+` to
                    stderr."""),
                    Option.EXIT_CODES.describe("""
                    Print how each rank has ended, as the last lines of stdout. Each host gets a line such as
                    `[mpiexec@HOST] Exit codes: [a] 0,256`. As in Hydra, a number is 256 times the exit code, or
                    else a signal. A rank that never ran or was lost has -1."""),
                    Option.BUFFERING.describe("""
                    Choose the [buffering][] of the ranks' stdout. 0 turns it off, 1 buffers a line at a time, and
                    2 buffers fully."""),
                    Option.STDIN.describe("""
                    Choose the ranks that each read all of stdin, as in `2-4,6`. The default is rank 0. The others
                    read `/dev/null`."""),
                    Option.STDIN_OR_PRELOAD.describe("""
                    Do as `--stdin` if ranks, `all` or `none` follow, and otherwise as
                    `--preload-binary`.""").offering("all none")),
            OptionGroup.of(
                    "Hosts that do not share your files",
                    Option.PRELOAD_PROGRAMS.describe("[Copy][] the programs to every host, and run the copies."),
                    Option.PRELOAD_FILES.describe("""
                    Copy these files to the working directory on every host. Put commas between the names."""),
                    Option.START_IN_SESSION.describe("""
                    Start the ranks in an empty folder, which is removed after the job."""),
                    Option.SESSION_ROOT.describe("""
                    Keep the job's temporary files, and those of Open MPI's ranks, in DIR on every host. The
                    ranks' `TMPDIR` stays as it is.""")),
            OptionGroup.of(
                    "Hosts",
                    Option.HOSTS.describe("""
                    Run on these [hosts][], as in `a:4,b:4`, where each number is that host's slots. Ranges such
                    as `n[08-11]` work too. Before the first program they hold for every program, and before a
                    later one for that one alone."""),
                    Option.HOSTFILE.describe("Read the hosts from a [hostfile][], which has one host on each line."),
                    Option.BATCH_SYSTEM.describe("""
                    Take the hosts from this [batch system][]. With `user`, no batch system is asked."""),
                    Option.RANKS_PER_NODE.describe("Give every host N slots."),
                    Option.ROUND_ROBIN.describe("""
                    Give every host one slot, so that the ranks go to the hosts in turn."""),
                    Option.MOST_PER_NODE.describe("""
                    Give every host N slots, and refuse a job that would put more ranks on one."""),
                    Option.ONE_PER_NODE.describe("""
                    Give every host one slot, and refuse a job that would put more ranks on one."""),
                    Option.ADD_HOSTS.describe("Use these hosts too, after the other hosts or this machine."),
                    Option.ADD_HOSTFILE.describe("""
                    Use the hosts of this hostfile too, after the other hosts or this machine."""),
                    Option.NO_LOCAL.describe("Run no rank on this machine."),
                    Option.MOST_HOSTS.describe("Use only the first N hosts."),
                    Option.HOST_ORDER.describe("Sort the hosts by their number of slots."),
                    Option.OVERSUBSCRIBE.describe("""
                    Allow more ranks than `-N`, `ppr`, `PE` or `--like openmpi` would, and let ranks share GPUs.
                    Without those, more ranks than slots are allowed anyway."""),
                    Option.NO_OVERSUBSCRIBE.describe("""
                    Refuse a job with more ranks than slots. If no host is named, refuse more ranks than cores.""")),
            OptionGroup.of(
                    "Placing ranks on CPUs and GPUs",
                    Option.MAP_BY
                            .describe("""
                    Choose how ranks are [dealt out][] over the hosts and their parts. `slot`, the default, fills
                    one host after the other, and `node` takes the hosts in turn. A part, such as `core`, `numa`
                    or `socket`, takes those of each host in turn. `ppr:N:PART` puts N ranks on each part, and
                    `seq` follows the hostfile's lines. Add `:PE=N` to give each rank N cores.""")
                            .offering("slot node hwthread core l1cache l2cache l3cache numa socket package"),
                    Option.RANK_BY.describe("""
                    Choose how the ranks are numbered once they are dealt out. Neighbouring numbers are on one
                    host with `slot` or `fill`, on the hosts in turn with `node`, on a host's parts in turn with a
                    part such as `socket`, and on the parts of all hosts in turn with
                    `span`.""").offering("slot node fill span core numa socket"),
                    Option.BIND_TO
                            .describe("""
                    Bind each rank to a part of its host, so that it runs only there. The policy is `none`, which
                    is the default, or a part such as `hwthread`, `core`, `numa`, `socket` or `gpu`. Intel MPI's
                    form, `'domain=omp;order=compact'`, sets the variables of [Intel's pinning][].""")
                            .offering("none hwthread core l1cache l2cache l3cache numa socket package gpu"),
                    Option.PER_PART.describe("""
                    Put N ranks on each such part of a host, as `--map-by ppr:N:PART` does."""),
                    Option.PER_SOCKET.describe("Put N ranks on each socket, as `--map-by ppr:N:socket` does."),
                    Option.CPUS_PER_RANK.describe("Bind each rank to N cores, as `:PE=N` does in `--map-by`."),
                    Option.OLD_MAP_BY.describe("Deal ranks out as `--map-by` does with the word after `by`."),
                    Option.OLD_BIND_TO.describe("Bind ranks as `--bind-to` does with the last word of the name."),
                    Option.HWTHREAD_CPUS.describe("""
                    Count hardware threads in place of cores. `PE` then counts threads, and a host without a
                    number of slots has one for each thread, unless `-host` names it."""),
                    Option.CPU_SET.describe("Use only [these cores][] of each host, as in `0-3,8`."),
                    Option.CPU_BIND.describe("""
                    Bind each rank to N CPUs, or to the next set of a list such as `list:0-3:4,5`."""),
                    Option.MEMORY.describe("""
                    Choose which NUMA nodes each rank's [memory][] comes from. The policy is `none`, which is the
                    default, `firsttouch`, `bind:NODES` or `interleave:NODES`.""").offering("none firsttouch"),
                    Option.GPUS.describe("""
                    Give each rank N [GPUs][] of its own, the nearest to its CPUs that are free."""),
                    Option.RANKFILE.describe("Read each rank's host and cores from a [rankfile][]."),
                    Option.RANKMAP.describe("""
                    Deal ranks out in blocks. For example, `(vector,(0,2,4))` puts four ranks on each of two
                    hosts, from the first host on, and then starts again."""),
                    Option.LIKE.describe("""
                    Use [another launcher's defaults][] for slots and binding. It is `openmpi`, `openmpi4`,
                    `openmpi5`, `intel`, `hydra` or `wireup`, or `auto` for the one that belongs to the program's
                    MPI library. `WIREUP_LIKE` sets it
                    too.""").offering("auto openmpi openmpi4 openmpi5 intel hydra wireup"),
                    Option.REPORT_BINDINGS.describe("""
                    Show each rank's host, CPUs and GPUs. Its stderr starts with a line such as `wireup: rank 3 on
                    b is bound to CPUs 4-7`."""),
                    Option.SHOW_ALLOCATION.describe("Show each host's slots and ranks."),
                    Option.SHOW_TOPOLOGY.describe("Show how many sockets and cores the job may use on this machine."),
                    Option.DISPLAY.describe("""
                    Show what the three options above do. The list has any of `map`, `bindings`, `allocation` and
                    `topo`, with commas between them.""").offering("map bindings allocation topo"),
                    Option.DO_NOT_LAUNCH.describe("Print [where each rank would run][], and start nothing.")),
            OptionGroup.of(
                    "Starting the daemons",
                    Option.LAUNCHER.describe("""
                    Choose what [starts the daemons][]. It is `ssh`, a batch system (`slurm`, `pbs`, `pbsdsh`,
                    `lsf` or `sge`), `manual` if you start them yourself, or `fork` to fake every host on this
                    machine. Over ssh, a host that lacks Wireup is sent a copy, unless `WIREUP_CACHE` is
                    `none`.""").offering("ssh slurm pbs pbsdsh lsf sge manual fork"),
                    Option.LAUNCHER_PROGRAM.describe("""
                    Run this program in place of `ssh`, or of the batch system's program."""),
                    Option.LAUNCHER_ARGUMENTS.describe("""
                    Give these options to `ssh` or the batch system's program, as in `'-p 2222 -i key'`. Quotes
                    keep a word together, and nothing is expanded."""),
                    Option.LISTEN.describe("""
                    Wait at this address for the daemons that you start with `wireup daemon`. It goes with
                    `-launcher manual`."""),
                    Option.SECRET_FILE.describe("""
                    Have `mpiexec` and every daemon read the secret that they share from this file. It is for
                    `-launcher manual`, and for a [remote shell without stdin][]."""),
                    Option.INTERFACE.describe("""
                    Have the daemons connect to this network interface, or IPv4 address, of this machine."""),
                    Option.ENCRYPT.describe("""
                    Choose which of Wireup's own links are [encrypted][]. The default, `auto`, encrypts those that
                    leave a machine. `WIREUP_ENCRYPT` sets it too."""),
                    Option.PORT_RANGE.describe("""
                    Listen only on the ports from A to B, for the sake of a [firewall][]. `WIREUP_PORT_RANGE` sets
                    it too, as do other launchers' variables such as `MPIEXEC_PORT_RANGE`."""),
                    Option.OWN_ADDRESS.describe("""
                    Have the daemons connect to this IPv4 address of this machine. If you give a name, they try
                    every address, as they do by default."""),
                    Option.TREE.describe("""
                    Choose the shape of the [tree][] in which the daemons are linked. In `flat` each is linked to
                    `mpiexec`, and in `kary` each has up to K children. The default, `auto`, chooses by the number
                    of hosts."""),
                    Option.TREE_CROSSOVER.describe("""
                    Have `--tree auto` choose `flat` for up to A hosts, `kary` for up to B, and `binomial` for
                    more."""),
                    Option.MODEX.describe("""
                    Choose how ranks get each other's addresses. With `full`, the default, every host gets all of
                    them in a fence. With [direct][], a host fetches each one when it needs it.""")),
            OptionGroup.of(
                    "Time limits",
                    Option.TIMEOUT.describe("""
                    End the job after this many seconds. 0 and -1 mean never. `MPIEXEC_TIMEOUT` sets it too."""),
                    Option.GRACE.describe("""
                    When a job is ended, wait this long between asking its processes to end and killing them. The
                    default is 10. `WIREUP_GRACE` sets it too."""),
                    Option.NODE_TIMEOUT.describe("""
                    Give up on a host that has been silent for this long. The default is 30, and the least is 1."""),
                    Option.JOIN_TIMEOUT.describe("""
                    Give up when no further daemon has come up for this long. The default is that of
                    `--node-timeout`, but at least 10. With `-launcher manual` it is 300.
                    Time in which a host is being sent a copy of Wireup does not count."""),
                    Option.FENCE_TIMEOUT.describe("""
                    End the job when a fence has waited this long for a rank. By default it waits for ever.
                    `WIREUP_FENCE_TIMEOUT` sets it too.""")),
            OptionGroup.of(
                    "What the MPI library is told",
                    Option.PROTOCOL.describe("""
                    Choose the [protocol][] in which the ranks' MPI library talks to Wireup. The default, `auto`,
                    goes by the library that the program links. `WIREUP_PMI` sets it too."""),
                    Option.MEMORY_KINDS.describe("""
                    Ask the MPI library for these kinds of memory, such as `cuda:device`, as
                    `mpi_memory_alloc_kinds` does. MPICH 5 reads it."""),
                    Option.ERROR_HANDLER.describe("""
                    Choose the error handler that MPI starts with. Full names such as `mpi_errors_return` work
                    too. Only Open MPI 5 has any but `fatal`, so a program that links another library is refused."""),
                    Option.NO_HOST_NAME.describe("""
                    Give the ranks no `PMI_HOSTNAME`, so that MPICH finds its host's address by itself."""),
                    Option.PMI_PORT.describe("""
                    Let ranks reach Wireup through a TCP port, for wrappers that close open files. They get
                    `PMI_PORT` and `PMI_ID` in place of `PMI_FD`. Only your own user can connect as a rank."""),
                    Option.TOOLS.describe("""
                    Let tools of PMIx attach to the job. For example, `pps` lists it when run with the job's
                    `TMPDIR`. Any user of the machine can then connect."""),
                    Option.UNIVERSE_SIZE.describe("""
                    Set `MPI_UNIVERSE_SIZE`, which tells a program how many ranks it may usefully spawn in all.
                    `SYSTEM`, the default, is the number of slots, or else of usable cores. The size is never less
                    than the job's ranks, and `INFINITE` leaves it unset. `MPIEXEC_UNIVERSE_SIZE` sets it too."""),
                    Option.NAMESERVER.describe("""
                    Publish and look up [names][] at this `wireup nameserver`, so that separate jobs can find each
                    other."""),
                    Option.SINGLETON.describe("""
                    Serve a [singleton][], which is a program that was started without `mpiexec`. Only MPI
                    libraries pass this option.""")),
            OptionGroup.of(
                    "Finding what is wrong",
                    Option.FENCE_WARNING.describe("""
                    Name the missing ranks when a fence has waited this long. The default is 30, and 0 means
                    never. `WIREUP_FENCE_WARNING` sets it too."""),
                    Option.STACKS_ON_TIMEOUT.describe("""
                    Print [where the ranks are][], with their stacks, before `--timeout` or `--fence-timeout` ends
                    the job. `WIREUP_STACKS_ON_TIMEOUT=1` does the same."""),
                    Option.STALL_WARNING.describe("""
                    Print [where the ranks are][] when the job has written nothing for this long.
                    `WIREUP_STALL_WARNING` sets it too."""),
                    Option.REPORT.describe("""
                    Write a [report][] of how the job ended to FILE, as JSON. `WIREUP_REPORT` sets it too."""),
                    Option.REPORT_PID.describe("""
                    Write the process id of `mpiexec` to FILE, with `-` to stdout, or with `+` to stderr."""),
                    Option.TIMELINE.describe("""
                    Write a [timeline][] of each rank's start-up to FILE. It is a web page if the name ends in
                    `.html`, and otherwise a trace for Perfetto. `WIREUP_TIMELINE` sets it too."""),
                    Option.STOP_ON_EXEC.describe("""
                    Hold each rank before its first instruction, so that you can attach a [debugger][]. `wireup
                    continue` lets the ranks go on. `WIREUP_STOP=exec` does the same."""),
                    Option.STOP_IN_INIT.describe("""
                    Hold each rank in `MPI_Init`, until `wireup continue`. `WIREUP_STOP=init` does the same."""),
                    Option.VERBOSE.describe("""
                    Describe [the launch][] on stderr, with its hosts, commands, daemons and times.
                    `WIREUP_VERBOSE=1` does the same."""),
                    Option.DEBUG.describe("Describe the launch, as `-v` does. No file is written."),
                    Option.TRACE.describe("""
                    Log each rank's requests to Wireup, and the replies, on stderr. `WIREUP_TRACE_PMI=1` does the
                    same."""),
                    Option.TRACE_VALUES.describe("""
                    Log as `--trace-pmi` does, and include the values, which may hold leftover memory of the
                    ranks. `WIREUP_TRACE_PMI=values` does the same.""")),
            OptionGroup.of(
                    "Going on after a failure",
                    Option.KEEP_GOING.describe("When a rank fails, report it and let the others [run on][]."),
                    Option.KEEP_GOING_WITH_SIGNAL.describe("""
                    When a rank fails, let the others run on, and send them the signal USR1."""),
                    Option.FAULT_TOLERANCE.describe("""
                    With `ulfm`, tell the ranks of [fault-tolerant Open MPI][] when one has died. The job succeeds
                    if the others do."""),
                    Option.MAX_RESTARTS.describe("""
                    After a failure, [start all ranks again][], up to N times. Open MPI would restart only the
                    rank that failed."""),
                    Option.SPARE_HOSTS.describe("At a restart, let these hosts [stand in][] for any that were lost."),
                    Option.MIN_RANKS.describe("""
                    If a host is lost and there is no spare one, restart with fewer ranks, but with at least N.""")),
            OptionGroup.of(
                    "Others",
                    Option.FORWARD_SIGNALS.describe("""
                    Pass these [signals][] on to the ranks too. Give their names or numbers, as in `SIGURG,24`."""),
                    Option.ALWAYS_SO.describe("""
                    These are accepted and change nothing. Wireup always behaves so, or they tune only the other
                    launcher's own work and messages."""),
                    Option.INTERNALS.describe("""
                    These are accepted and change nothing. They choose among the other launcher's own parts."""),
                    Option.RUNTIME
                            .describe("""
                    Give several options as one list, as in Open MPI 5. `donotlaunch`, `timeout=SECONDS`,
                    `show-progress`, `get-stack-traces`, `report-state-on-timeout`, `output-proctable`,
                    `stop-on-exec` and `stop-in-init` stand for the options of those names. Any other item is
                    refused, unless it says what Wireup does anyway.""")
                            .offering("donotlaunch show-progress get-stack-traces output-proctable"
                                    + " report-state-on-timeout stop-on-exec stop-in-init"),
                    Option.HELP.describe("Print the help."),
                    Option.VERSION.describe("""
                    Print the version, and whose options are accepted. Horovod and CMake scripts that look for
                    `Open MPI` or `HYDRA` there find both.""")));

    private Meanings() {}
}
