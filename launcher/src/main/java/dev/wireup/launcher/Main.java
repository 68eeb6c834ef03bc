package dev.wireup.launcher;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.wireup.cluster.bootstrap.JobTree;
import dev.wireup.cluster.daemon.Daemon;
import dev.wireup.cluster.start.DaemonJoinInfo;
import dev.wireup.cluster.start.LauncherDialer;
import dev.wireup.launcher.cli.Command;
import dev.wireup.launcher.cli.CommandLine;
import dev.wireup.launcher.cli.PoolOptions;
import dev.wireup.launcher.cli.option.Context;
import dev.wireup.launcher.frontend.FrontEnd;
import dev.wireup.launcher.job.Job;
import dev.wireup.launcher.job.JobStart;
import dev.wireup.launcher.job.NameserverCommand;
import dev.wireup.launcher.pool.Pool;
import dev.wireup.launcher.pool.PoolClient;
import dev.wireup.launcher.status.StatusCommand;
import dev.wireup.node.context.Caller;
import dev.wireup.node.posix.Libc;
import dev.wireup.supervisor.binding.Topology;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.threads.Preloader;
import dev.wireup.supervisor.threads.Workers;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
import org.slf4j.LoggerFactory;

/** The JVM of the launcher, a daemon or a pool. The native front end starts it, and hands it the real command line. */
public final class Main {
    private static final int FAILURE = 1;

    private Main() {}

    public static void main(String[] ignored) throws IOException, InterruptedException {
        Thread.setDefaultUncaughtExceptionHandler(Workers.guardOr(Main::crash));
        loadLibraries(System.getProperty("wireup.lib"));
        FrontEnd frontEnd = FrontEnd.connect();
        try {
            frontEnd.exit(dispatch(frontEnd));
        } catch (UsageException | IOException e) {
            frontEnd.fail(Job.causeOf(e, frontEnd.caller().host()));
        }
    }

    private static int dispatch(FrontEnd frontEnd) throws UsageException, IOException, InterruptedException {
        Caller caller = frontEnd.caller();
        var where = new Context(
                caller.environment(),
                caller.host(),
                caller::readFile,
                Runtime.getRuntime().availableProcessors(),
                Topology.ofThisMachine(caller.cpus()),
                caller.directoryPath());
        Command command = CommandLine.parse(
                caller.arguments(), where, new PoolOptions(frontEnd.request().poolsOptions()));
        if (command instanceof Command.Run run) {
            frontEnd.announce(run.job().timeout());
            frontEnd.relay(run.job().requests().forwarded());
            return JobStart.run(run, frontEnd.context(), JobTree::open, frontEnd::listen, made -> {});
        } else if (command instanceof Command.Doctor doctor) {
            return Doctor.run(doctor, caller, where);
        } else if (command instanceof Command.Nameserver server) {
            return NameserverCommand.serve(server.endpoint(), frontEnd);
        } else if (command instanceof Command.Daemon daemon) {
            serveAsStarted(daemon.arguments(), frontEnd);
        } else if (command instanceof Command.Join join) {
            serve(LauncherDialer.awaitLauncher(join.endpoint(), join.secret(), join.name(), join.timeout()), frontEnd);
        } else if (command instanceof Command.StartPool pool) {
            new Pool(pool, frontEnd).run().ifPresent(frontEnd::fail);
        } else if (command instanceof Command.AutomaticPool pool) {
            new Pool(pool, frontEnd).runAutomatically();
        } else if (command instanceof Command.StopPool pool) {
            PoolClient.stop(pool.name(), frontEnd.request().automaticPool());
        } else if (command instanceof Command.ListPools) {
            print(PoolClient.list());
        } else if (command instanceof Command.Inspect inspect) {
            print(StatusCommand.run(inspect));
        } else if (command instanceof Command.Print print) {
            print(print.text());
        }
        return 0;
    }

    /** This host's copy of a secret file may differ from the launcher's, so a failure names it. */
    private static void serveAsStarted(List<String> arguments, FrontEnd frontEnd)
            throws IOException, UsageException, InterruptedException {
        frontEnd.killUnlessHeardWithin(Daemon.JOIN_INFO_PATIENCE);
        DaemonJoinInfo joinInfo = DaemonJoinInfo.of(arguments, frontEnd.caller());
        try {
            serve(joinInfo, frontEnd);
        } catch (IOException e) {
            String file = DaemonJoinInfo.secretFileIn(arguments).orElseThrow(() -> e);
            throw new IOException(e.getMessage() + "; this host's secret is from " + UsageException.quoted(file), e);
        }
    }

    private static void serve(DaemonJoinInfo joinInfo, FrontEnd frontEnd) throws IOException, InterruptedException {
        new Daemon(frontEnd.context(), joinInfo, false, frontEnd::killUnlessHeardWithin).run(frontEnd::listen);
    }

    private static void print(String text) throws IOException {
        new FileOutputStream(FileDescriptor.out).write(text.getBytes(UTF_8));
    }

    /** The front end then says that the JVM failed, and ends the job's processes. */
    private static void crash(Thread thread, Throwable error) {
        try {
            System.err.println(error + " (WIREUP_LOG=error shows where)");
            LoggerFactory.getLogger(Main.class).error("Unexpected error in {}", thread.getName(), error);
        } finally {
            Runtime.getRuntime().halt(FAILURE);
        }
    }

    /** Points the libraries at the product's folder, and loads the slowest beside the rest of the start-up. */
    private static void loadLibraries(String lib) {
        System.setProperty("org.newsclub.net.unix.library.override", lib + "/libjunixsocket.so");
        String level = Objects.requireNonNullElse(System.getenv("WIREUP_LOG"), "");
        System.setProperty("org.slf4j.simpleLogger.defaultLogLevel", level.isEmpty() ? "off" : level);
        Preloader.start(Libc::errno);
    }
}
