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

    private static final int FIRST_OF_VERSION_6 = 20;

    /**
     * Each version answers a group's construction in a way that the others misread. A client then fails obscurely, or
     * takes the same context id for every group and hangs.
     */
    static Optional<String> whyNoGroups(ProcessHandle server, Stream<LocalRank> clients) {
        return of(server)
                .flatMap(own -> clients.limit(1)
                        .flatMap(rank -> ProcessHandle.of(rank.pid()).stream())
                        .flatMap(process -> Stream.concat(Stream.of(process), process.descendants()))
                        .flatMap(process -> of(process).stream())
                        .filter(theirs -> theirs.version() != own.version())
                        .findAny()
                        .map(theirs -> "is of libpmix " + own.version() + ", which cannot serve this program's groups;"
                                + " install libpmix " + theirs.version() + ", or set WIREUP_PMIX_LIBRARY="
                                + ByteStrings.readable(theirs.file)));
    }

    private int version() {
        return revision >= FIRST_OF_VERSION_6 ? 6 : revision >= FIRST_OF_VERSION_5 ? 5 : 4;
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
