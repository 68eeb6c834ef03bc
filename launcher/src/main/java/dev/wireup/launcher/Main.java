package dev.wireup.launcher;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.wireup.launcher.cli.Command;
import dev.wireup.launcher.cli.CommandLine;
import dev.wireup.launcher.cli.JobSpec;
import dev.wireup.launcher.cli.UsageException;
import dev.wireup.launcher.frontend.Caller;
import dev.wireup.launcher.frontend.FrontEnd;
import dev.wireup.launcher.job.Job;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import org.slf4j.LoggerFactory;

/** The launcher's JVM. The native front end starts it, and hands it the real command line. */
public final class Main {
    private static final int FAILURE = 1;
    private static final int USAGE_ERROR = 2;

    private Main() {}

    public static void main(String[] ignored) throws IOException, InterruptedException {
        String lib = System.getProperty("wireup.lib");
        Libraries.loadInBackground(lib);
        FrontEnd frontEnd = FrontEnd.connect();
        Thread.setDefaultUncaughtExceptionHandler((thread, error) -> {
            LoggerFactory.getLogger(Main.class).error("Unexpected error in {}", thread.getName(), error);
            // The front end's keeper ends the job's processes when this one has gone.
            frontEnd.exit(complain(FAILURE, "internal error: " + error + " (WIREUP_LOG=error shows more)"));
        });
        int status;
        try {
            status = dispatch(frontEnd, lib);
        } catch (UsageException e) {
            status = complain(USAGE_ERROR, String.valueOf(e.getMessage()));
        } catch (IOException e) {
            status = complain(FAILURE, String.valueOf(e.getMessage()));
        }
        frontEnd.exit(status);
    }

    private static int dispatch(FrontEnd frontEnd, String lib)
            throws UsageException, IOException, InterruptedException {
        Caller caller = frontEnd.caller();
        Command command = CommandLine.parse(caller.arguments(), caller.environment(), caller::readFile);
        if (command instanceof JobSpec job) {
            return new Job(job, frontEnd, lib).run();
        }
        new FileOutputStream(FileDescriptor.out)
                .write(((Command.Print) command).text().getBytes(UTF_8));
        return 0;
    }

    private static int complain(int status, String message) {
        System.err.writeBytes(("wireup: " + message + "\n").getBytes(UTF_8));
        System.err.flush();
        return status;
    }
}
