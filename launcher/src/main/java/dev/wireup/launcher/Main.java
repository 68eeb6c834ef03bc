package dev.wireup.launcher;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.wireup.launcher.cli.Command;
import dev.wireup.launcher.cli.CommandLine;
import dev.wireup.launcher.cli.JobSpec;
import dev.wireup.launcher.control.Cause;
import dev.wireup.launcher.daemon.Daemon;
import dev.wireup.launcher.doctor.Doctor;
import dev.wireup.launcher.frontend.Caller;
import dev.wireup.launcher.frontend.FrontEnd;
import dev.wireup.launcher.input.UsageException;
import dev.wireup.launcher.job.Job;
import dev.wireup.launcher.names.NameserverCommand;
import dev.wireup.launcher.report.JobRecord;
import dev.wireup.launcher.report.RecordFiles;
import dev.wireup.launcher.status.StatusCommand;
import dev.wireup.stepd.posix.SystemError;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.util.List;
import org.slf4j.LoggerFactory;

/** The JVM of the launcher or of a daemon. The native front end starts it, and hands it the real command line. */
public final class Main {
    private static final int FAILURE = 1;
    private static final int USAGE_ERROR = 2;

    private Main() {}

    public static void main(String[] ignored) throws IOException, InterruptedException {
        Thread.setDefaultUncaughtExceptionHandler(Main::crash);
        Libraries.loadInBackground(System.getProperty("wireup.lib"));
        FrontEnd frontEnd = FrontEnd.connect();
        try {
            frontEnd.exit(dispatch(frontEnd));
        } catch (UsageException e) {
            frontEnd.fail(USAGE_ERROR, String.valueOf(e.getMessage()));
        } catch (SystemError e) {
            frontEnd.fail(
                    FAILURE, "cannot set the job up on " + frontEnd.caller().host() + ": " + e.getMessage());
        } catch (IOException e) {
            frontEnd.fail(FAILURE, String.valueOf(e.getMessage()));
        }
    }

    private static int dispatch(FrontEnd frontEnd) throws UsageException, IOException, InterruptedException {
        Caller caller = frontEnd.caller();
        Command command = CommandLine.parse(caller.arguments(), caller.environment(), caller.host(), caller::readFile);
        if (command instanceof JobSpec job) {
            return run(job, frontEnd);
        } else if (command instanceof Command.Doctor doctor) {
            return Doctor.run(doctor, caller);
        } else if (command instanceof Command.Nameserver server) {
            return NameserverCommand.serve(server.endpoint(), frontEnd);
        } else if (command instanceof Command.Daemon) {
            new Daemon(frontEnd).run();
            return 0;
        }
        String text = command instanceof Command.Inspect inspect
                ? StatusCommand.run(inspect)
                : ((Command.Print) command).text();
        new FileOutputStream(FileDescriptor.out).write(text.getBytes(UTF_8));
        return 0;
    }

    private static int run(JobSpec spec, FrontEnd frontEnd) throws UsageException, IOException, InterruptedException {
        RecordFiles files = spec.diagnostics().files();
        String directory = frontEnd.caller().surroundings().directory();
        if (files.any()) {
            files.check(directory);
        }
        Job job;
        try {
            job = new Job(spec, frontEnd);
        } catch (IOException | UsageException e) {
            Cause cause = Cause.of(
                    "error", e instanceof UsageException ? USAGE_ERROR : FAILURE, String.valueOf(e.getMessage()));
            files.write(
                    directory,
                    new JobRecord(
                            frontEnd.startNanos(),
                            cause,
                            List.of(),
                            "",
                            spec.work().size(),
                            List.of()));
            throw e;
        }
        return job.run();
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
}
