package dev.wireup.launcher.status;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.wireup.stepd.program.ProcFiles;
import dev.wireup.supervisor.status.StatusServer;
import dev.wireup.supervisor.threads.Workers;
import dev.wireup.tree.io.Closeables;
import java.io.IOException;
import java.net.ConnectException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.UserPrincipal;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import jdk.net.ExtendedSocketOptions;
import org.slf4j.LoggerFactory;

/**
 * The socket of a job on this host. Root sees every user's, so nothing about one is trusted: neither the file, nor how
 * soon or how much it answers.
 *
 * @param isOwn whether the job is the asking user's
 */
record JobSocket(long id, Path path, UserPrincipal owner, boolean isOwn) {
    private static final Pattern NAME = Pattern.compile(StatusServer.PREFIX + "(\\d{1,9})-\\w+");
    private static final int MAX_JOBS_OF_ANOTHER_USER = 256;
    private static final int MAX_JOBS = 4096;
    /** All answers to one question together. */
    private static final int MAX_ANSWER_BYTES = 64 << 20;

    private static final Duration TIME_TO_LISTEN = Duration.ofSeconds(8);

    /** In the order of their ids. */
    static List<JobSocket> all() throws IOException {
        var jobs = new ArrayList<JobSocket>();
        var counts = new HashMap<UserPrincipal, Integer>();
        UserPrincipal user = Files.getOwner(Path.of("/proc/self"));
        try (DirectoryStream<Path> files = Files.newDirectoryStream(StatusServer.FOLDER, StatusServer.PREFIX + "*")) {
            for (Path file : files) {
                at(file, user)
                        .filter(job -> job.isOwn
                                || (jobs.size() < MAX_JOBS
                                        && counts.merge(job.owner, 1, Integer::sum) <= MAX_JOBS_OF_ANOTHER_USER))
                        .ifPresent(jobs::add);
            }
        }
        jobs.sort(Comparator.comparingLong(JobSocket::id));
        return jobs;
    }

    private static Optional<JobSocket> at(Path file, UserPrincipal user) {
        Matcher name = NAME.matcher(file.getFileName().toString());
        try {
            UserPrincipal owner = Files.getOwner(file, LinkOption.NOFOLLOW_LINKS);
            if (name.matches() && (owner.equals(user) || user.getName().equals("root"))) {
                var job = new JobSocket(Long.parseLong(name.group(1)), file, owner, owner.equals(user));
                return Optional.of(job).filter(job.isOwn ? JobSocket::listensOrIsRemoved : JobSocket::hasItsOwnersId);
            }
        } catch (IOException gone) {
            LoggerFactory.getLogger(JobSocket.class).debug("A job has just ended: {}", gone.getMessage());
        }
        return Optional.empty();
    }

    /** Side by side, so that silent jobs cost the patience once. Those that do not answer are left out. */
    static Map<JobSocket, String> askAll(List<JobSocket> jobs, String question, Duration patience) {
        var pending = new HashMap<JobSocket, CompletableFuture<Optional<String>>>();
        for (JobSocket job : jobs) {
            pending.put(
                    job,
                    CompletableFuture.supplyAsync(
                            () -> job.ask(question, patience, MAX_ANSWER_BYTES / jobs.size()), Workers::start));
        }
        var answers = new HashMap<JobSocket, String>();
        pending.forEach((job, answer) -> answer.join().ifPresent(text -> answers.put(job, text)));
        return answers;
    }

    private Optional<String> ask(String question, Duration patience, int maxBytes) {
        try (SocketChannel channel = SocketChannel.open(StandardProtocolFamily.UNIX)) {
            CompletableFuture.delayedExecutor(patience.toSeconds(), TimeUnit.SECONDS, Runnable::run)
                    .execute(() -> Closeables.closeQuietly(channel));
            channel.connect(UnixDomainSocketAddress.of(path));
            // The file may have become a link to some other service since it was listed.
            if (!channel.getOption(ExtendedSocketOptions.SO_PEERCRED).user().equals(owner)) {
                return Optional.empty();
            }
            channel.write(ByteBuffer.wrap(question.getBytes(UTF_8)));
            channel.shutdownOutput();
            byte[] answer = Channels.newInputStream(channel).readNBytes(maxBytes);
            return answer.length == maxBytes ? Optional.empty() : Optional.of(new String(answer, UTF_8));
        } catch (IOException silent) {
            return Optional.empty();
        }
    }

    /** So that nobody can stand in for another user's job. */
    private boolean hasItsOwnersId() {
        try {
            return Files.readAttributes(path, BasicFileAttributes.class, LinkOption.NOFOLLOW_LINKS)
                            .isOther()
                    && ProcFiles.read(id, "status")
                            .contains("\nUid:\t"
                                    + Integer.toUnsignedString(
                                            (int) Files.getAttribute(path, "unix:uid", LinkOption.NOFOLLOW_LINKS))
                                    + "\t");
        } catch (IOException gone) {
            return false;
        }
    }

    /** A socket that nobody listens on is a dead job's, unless the job is just starting. */
    private boolean listensOrIsRemoved() {
        try (SocketChannel channel = SocketChannel.open(StandardProtocolFamily.UNIX)) {
            channel.configureBlocking(false);
            channel.connect(UnixDomainSocketAddress.of(path));
            return true;
        } catch (ConnectException refused) {
            if (ProcessHandle.of(id).isEmpty()
                    || path.toFile().lastModified() < System.currentTimeMillis() - TIME_TO_LISTEN.toMillis()) {
                path.toFile().delete();
            }
            return false;
        } catch (IOException goneOrBusy) {
            return Files.exists(path);
        }
    }
}
