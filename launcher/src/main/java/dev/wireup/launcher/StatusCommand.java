package dev.wireup.launcher;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.JsonParser;
import dev.wireup.launcher.cli.Command;
import dev.wireup.supervisor.report.JsonFields;
import dev.wireup.supervisor.status.StatusServer;
import dev.wireup.tree.io.Closeables;
import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** {@code wireup status}, {@code stacks} and {@code kill}. */
public final class StatusCommand {
    private static final int FORMAT_VERSION = 1;
    private static final Duration QUICK = Duration.ofSeconds(8);
    private static final Duration SLOW = Duration.ofSeconds(45);

    private StatusCommand() {}

    /** Returns what to print. */
    public static String run(Command.Inspect command) throws IOException {
        SortedMap<Long, Path> jobs = ownJobs();
        if (command.job().isPresent()) {
            jobs.keySet().retainAll(Set.of(command.job().get()));
            if (jobs.isEmpty()) {
                throw new IOException(
                        "you have no job " + command.job().get() + " on this host; wireup status lists them");
            }
        }
        String question =
                command.question().equals("status") && command.job().isEmpty() ? "summary" : command.question();
        var text = new StringBuilder();
        var parsed = new ArrayList<Object>();
        for (Map.Entry<Long, Path> job : jobs.entrySet()) {
            Optional<String> answer =
                    ask(job.getValue(), question).filter(given -> !given.isEmpty() || !question.equals("json"));
            if (answer.isEmpty() && command.job().isPresent()) {
                throw new IOException("job " + job.getKey() + " does not answer");
            } else if (question.equals("json")) {
                parsed.add(answer.<Object>map(JsonParser::parseString)
                        .orElse(new JsonFields().with("id", job.getKey()).with("waiting_for", List.of())));
            }
            text.append(answer.orElse("job " + job.getKey() + " does not answer\n"));
        }
        return question.equals("json")
                ? new JsonFields()
                        .with("version", FORMAT_VERSION)
                        .with("jobs", parsed)
                        .toJson()
                : text.toString();
    }

    /** A socket that nobody listens on is a dead job's, and is removed. */
    private static SortedMap<Long, Path> ownJobs() throws IOException {
        var jobs = new TreeMap<Long, Path>();
        Object user = Files.getAttribute(Path.of("/proc/self"), "unix:uid");
        try (DirectoryStream<Path> files = Files.newDirectoryStream(StatusServer.FOLDER, StatusServer.PREFIX + "*")) {
            for (Path file : files) {
                Matcher name = Pattern.compile(StatusServer.PREFIX + "(\\d{1,9})-\\w+")
                        .matcher(file.getFileName().toString());
                try {
                    if (name.matches()
                            && Files.getAttribute(file, "unix:uid", LinkOption.NOFOLLOW_LINKS)
                                    .equals(user)) {
                        SocketChannel.open(UnixDomainSocketAddress.of(file)).close();
                        jobs.put(Long.parseLong(name.group(1)), file);
                    }
                } catch (IOException e) { // A job that is just starting has bound its socket and does not listen yet.
                    if (ProcessHandle.of(Long.parseLong(name.group(1))).isEmpty()
                            || file.toFile().lastModified() < System.currentTimeMillis() - QUICK.toMillis()) {
                        Files.deleteIfExists(file);
                    }
                }
            }
        }
        return jobs;
    }

    private static Optional<String> ask(Path socket, String question) {
        try (SocketChannel channel = SocketChannel.open(UnixDomainSocketAddress.of(socket))) {
            CompletableFuture.delayedExecutor(
                            (question.endsWith("stacks") ? SLOW : QUICK).toSeconds(), TimeUnit.SECONDS)
                    .execute(() -> Closeables.closeQuietly(channel));
            channel.write(ByteBuffer.wrap(question.getBytes(UTF_8)));
            channel.shutdownOutput();
            return Optional.of(new String(Channels.newInputStream(channel).readAllBytes(), UTF_8));
        } catch (IOException silent) {
            return Optional.empty();
        }
    }
}
