package dev.wireup.pmix.root;

import dev.wireup.pmix.message.Info;
import dev.wireup.pmix.message.PmixMessage;
import dev.wireup.pmix.message.Proc;
import dev.wireup.pmix.message.Status;
import dev.wireup.tree.Timers;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Shows what clients log. A complaint that several ranks make is shown once, and then counted. */
public final class ClientLogs {
    private static final Duration COUNT_AFTER = Duration.ofSeconds(2);
    private static final int MAX_TOPICS = 256;
    private static final int TITLE_CHARS = 60;

    private final Printer printer;
    private final Timers timers;
    private final Map<String, Topic> topics = new LinkedHashMap<>();

    /** Shows a client's text to the user. It has one char per byte. */
    public interface Printer {
        void print(boolean toStderr, String text);
    }

    private static final class Topic {
        private final Proc first;
        private final String title;
        private int repeats;

        Topic(Proc first, String title) {
            this.first = first;
            this.title = title;
        }
    }

    public ClientLogs(Printer printer, Timers timers) {
        this.printer = printer;
        this.timers = timers;
    }

    /** Returns PMIx's status. */
    int add(PmixMessage message) {
        List<Info> directives = message.infos().get(1).items();
        String help = Info.textOf(directives, "pmix.log.key") + Info.textOf(directives, "pmix.log.val");
        int status = Status.NOT_SUPPORTED;
        for (Info entry : message.infos().get(0).items()) {
            boolean toStderr = entry.key().equals("pmix.log.stderr");
            if (toStderr || entry.key().equals("pmix.log.stdout")) {
                status = Status.SUCCESS;
                if (!toStderr || !isRepeat(help.isEmpty() ? entry.text() : help, message.who(), entry.text())) {
                    printer.print(toStderr, entry.text());
                }
            }
        }
        return status;
    }

    /** When a step ends. */
    public void flush() {
        for (Topic topic : topics.values()) {
            if (topic.repeats > 0) {
                printer.print(true, "[" + topic.repeats + " more from other ranks] " + topic.title + "\n");
                topic.repeats = 0;
            }
        }
    }

    private boolean isRepeat(String key, Proc sender, String text) {
        Topic topic = topics.get(key);
        if (topic == null) {
            String line = text.lines()
                    .filter(each -> !each.isBlank() && !each.startsWith("---"))
                    .findFirst()
                    .orElse("");
            if (topics.size() < MAX_TOPICS) {
                String title = line.length() > TITLE_CHARS ? line.substring(0, TITLE_CHARS) + "..." : line;
                topics.put(key, new Topic(sender, title));
            }
            return false;
        } else if (topic.first.equals(sender)) {
            return false;
        } else if (topic.repeats++ == 0) {
            timers.schedule(COUNT_AFTER, this::flush);
        }
        return true;
    }
}
