package dev.wireup.cluster.start;

import dev.wireup.protocol.ByteStrings;
import dev.wireup.stepd.files.BytePaths;
import dev.wireup.supervisor.spec.ClusterSpec;
import dev.wireup.supervisor.threads.Mailbox;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * The start of a daemon on a host that may lack Wireup. If the usual command finds none, one login looks for a copy in
 * the host's cache, and becomes its daemon. If there is no copy, another sends one, and the look is repeated. The
 * script {@code wireup-copy} is the other end. Main thread only.
 */
final class RemoteStart {
    /** The folder for the hosts' caches, or {@code none}. */
    private static final String CACHE_VARIABLE = "WIREUP_CACHE";

    static final String ANSWER = "wireup-copy: ";

    private static final Duration PROGRESS_INTERVAL = Duration.ofMillis(500);

    /** What a Wireup of another version says, or one for which the host has no Java. */
    private static final String OF_ANOTHER_WIREUP = "wireup: (this host has Wireup|cannot run|unknown command).*";

    private final LaunchProcesses processes;
    private final Mailbox mailbox;
    private final Request request;
    private final List<String> login;
    private final List<String> daemon;
    private final String cache;
    private String firstFailure = "";
    private String sendingFailure = "";
    private String progress = "";
    private boolean sending;
    private boolean stored;

    /** {@code command} is a login, ending in the host, and then the words of {@link DaemonCommands#daemon}. */
    record Request(
            int id,
            List<String> command,
            Map<String, String> environment,
            DaemonJoinInfo joinInfo,
            Runnable onProgress,
            Consumer<String> onEnded) {}

    RemoteStart(LaunchProcesses processes, Mailbox mailbox, Request request) {
        this.processes = processes;
        this.mailbox = mailbox;
        this.request = request;
        int program = request.command().lastIndexOf(ClusterSpec.DAEMON_COMMAND) - 1;
        login = request.command().subList(0, program);
        daemon = request.command().subList(program, request.command().size());
        cache = request.environment().getOrDefault(CACHE_VARIABLE, "").strip();
    }

    void begin() {
        if (maySend() && LackingHosts.contain(request.joinInfo().host(), request.environment())) {
            look("resume");
        } else {
            startAsUsual();
        }
    }

    /**
     * A shell exits with 126 or 127 if it cannot run a program, and csh with 1. Its words depend on the language, so
     * any such failure counts unless Wireup itself has explained it.
     */
    static boolean suggestsNoWireup(int code, String printed) {
        return List.of(1, 2, 126, 127).contains(code)
                && printed.lines()
                        .filter(line -> line.startsWith("wireup: "))
                        .allMatch(line -> line.matches(OF_ANOTHER_WIREUP));
    }

    /** The script's last answer, or empty. A login's own scripts may print anything around it. */
    static String answerIn(String printed) {
        return printed.lines()
                .filter(line -> line.startsWith(ANSWER))
                .reduce("", (earlier, line) -> line.substring(ANSWER.length()).strip());
    }

    private void startAsUsual() {
        processes.run(
                request.id(),
                request.command(),
                request.environment(),
                request.joinInfo().encode(),
                this::onUsualEnded);
    }

    private void onUsualEnded(LaunchProcesses.End end) {
        firstFailure = end.why();
        if (maySend() && suggestsNoWireup(end.code(), processes.printedBy(request.id()))) {
            look("start");
        } else {
            request.onEnded().accept(firstFailure);
        }
    }

    private boolean maySend() {
        return !cache.equalsIgnoreCase("none");
    }

    private void look(String mode) {
        var words = new ArrayList<>(List.of(System.getProperty("wireup.build", "unpackaged")));
        words.addAll(daemon);
        if (!firstFailure.isEmpty()) {
            // Now, since the login lasts as long as the job. An answer takes it back.
            LackingHosts.add(request.joinInfo().host(), request.environment());
        }
        runScript("feed", mode, files -> words, request.joinInfo().encode(), this::onLooked);
    }

    private void onLooked(LaunchProcesses.End end) {
        String answer = answerIn(processes.printedBy(request.id()));
        if (answer.equals("present") || (answer.isEmpty() && end.code() != LaunchProcesses.SSH_FAILED)) {
            LackingHosts.remove(request.joinInfo().host(), request.environment());
        }
        if (answer.equals("missing") && !stored) {
            send(1);
        } else if (answer.equals("missing")) {
            giveUp("the copy was gone when it was to start");
        } else if (answer.equals("refused")) {
            giveUp(processes.lastWordsOf(request.id()));
        } else if (answer.isEmpty() && end.code() == 0 && !firstFailure.isEmpty()) {
            request.onEnded().accept(firstFailure + "; no copy can be sent, as the remote shell passes no stdin on");
        } else if (answer.isEmpty()
                && firstFailure.isEmpty()
                && end.code() >= 0
                && end.code() != LaunchProcesses.SSH_FAILED) {
            // This remote shell cannot run the script, but the host may have Wireup.
            startAsUsual();
        } else {
            request.onEnded().accept(answer.equals("cached") || firstFailure.isEmpty() ? end.why() : firstFailure);
        }
    }

    private void send(int firstCache) {
        sending = true;
        watchProgress();
        runScript("send", "receive", files -> List.of("" + files.kib(), "" + firstCache), "", this::onSent);
    }

    private void onSent(LaunchProcesses.End end) {
        sending = false;
        String answer = answerIn(processes.printedBy(request.id()));
        if (answer.equals("stored")) {
            stored = true;
            look("start");
        } else if (answer.matches("failed \\d") && sendingFailure.isEmpty()) {
            // A quota shows only now, and the next cache may have none.
            sendingFailure = processes.lastWordsOf(request.id()) + "; ";
            send(Integer.parseInt(answer.substring("failed ".length())) + 1);
        } else {
            giveUp(sendingFailure + (answer.equals("refused") ? processes.lastWordsOf(request.id()) : end.why()));
        }
    }

    private void watchProgress() {
        mailbox.after(PROGRESS_INTERVAL, () -> {
            String now = answerIn(processes.printedBy(request.id()));
            if (sending && !now.equals(progress)) {
                progress = now;
                request.onProgress().run();
            }
            if (sending) {
                watchProgress();
            }
        });
    }

    private void runScript(
            String here,
            String there,
            Function<ProductFiles, List<String>> lastWords,
            String input,
            Consumer<LaunchProcesses.End> onEnded) {
        try {
            if (!cache.isEmpty() && !cache.startsWith("/")) {
                throw new IOException(
                        CACHE_VARIABLE + " must be an absolute path or 'none', not " + ByteStrings.readable(cache));
            }
            ProductFiles files = processes.productFiles();
            var command = new ArrayList<>(List.of(processes.product() + ProductFiles.SCRIPT, here));
            command.addAll(login);
            // The script comes first on stdin, and dd takes no byte of what follows it.
            String reader = "eval \"$(dd bs=" + files.scriptBytes() + " count=1 iflag=fullblock 2>/dev/null)\"";
            for (String word : List.of(
                    "/bin/sh",
                    "-c",
                    reader,
                    "sh",
                    there,
                    files.key(),
                    files.machine(),
                    cache.isEmpty() ? "-" : cache)) {
                command.add(DaemonCommands.quoted(word));
            }
            command.addAll(lastWords.apply(files));
            request.onProgress().run();
            // The script's status is the login's.
            String name = BytePaths.fileName(login.get(0));
            processes.run(
                    request.id(),
                    command,
                    request.environment(),
                    input,
                    end -> onEnded.accept(new LaunchProcesses.End(
                            end.code(),
                            end.why().replace("wireup-copy exited", ByteStrings.readable(name) + " exited"))));
        } catch (IOException e) {
            sending = false;
            giveUp(String.valueOf(e.getMessage()));
        }
    }

    private void giveUp(String why) {
        request.onEnded()
                .accept("it lacks this Wireup at "
                        + ByteStrings.readable(daemon.get(0))
                        + ", and cannot be sent a copy: " + why);
    }
}
