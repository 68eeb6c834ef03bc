package dev.wireup.pmix.node;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.wireup.agent.node.LocalRank;
import dev.wireup.protocol.ByteStrings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The libpmix that a process has loaded. {@code revision} is the middle number of its file's name. */
record LoadedLibpmix(String file, int revision) {
    private static final Pattern MAPPED = Pattern.compile("(?m) (/.*/libpmix\\.so\\.2\\.(\\d{1,4})\\.\\d+)$");
    /** Version 4.2 ends at 9. */
    private static final int FIRST_OF_VERSION_5 = 10;

    /** Version 4 answers a group's construction in a way that later clients misread, and they then fail obscurely. */
    static Optional<String> whyNoGroups(ProcessHandle server, Stream<LocalRank> clients) {
        if (of(server).filter(own -> own.revision < FIRST_OF_VERSION_5).isEmpty()) {
            return Optional.empty();
        }
        return clients.limit(1)
                .flatMap(rank -> ProcessHandle.of(rank.pid()).stream())
                .flatMap(process -> Stream.concat(Stream.of(process), process.descendants()))
                .flatMap(process -> of(process).stream())
                .filter(theirs -> theirs.revision >= FIRST_OF_VERSION_5)
                .findAny()
                .map(theirs -> "is of libpmix 4, which cannot serve this program's groups;"
                        + " install libpmix 5 or newer, or set WIREUP_PMIX_LIBRARY="
                        + ByteStrings.readable(theirs.file));
    }

    private static Optional<LoadedLibpmix> of(ProcessHandle process) {
        try {
            Matcher found = MAPPED.matcher(Files.readString(Path.of("/proc/" + process.pid() + "/maps"), ISO_8859_1));
            return found.find()
                    ? Optional.of(new LoadedLibpmix(found.group(1), Integer.parseInt(found.group(2))))
                    : Optional.empty();
        } catch (IOException gone) {
            return Optional.empty();
        }
    }
}
