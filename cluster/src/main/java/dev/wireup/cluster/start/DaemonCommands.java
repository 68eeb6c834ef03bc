package dev.wireup.cluster.start;

import dev.wireup.node.context.Caller;
import dev.wireup.protocol.ByteStrings;
import dev.wireup.supervisor.hosts.Host;
import dev.wireup.supervisor.spec.ClusterSpec;
import dev.wireup.supervisor.spec.SharedSecret;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/** The command lines that start daemons. They hold nothing of the job, which reaches a daemon through the tree. */
public final class DaemonCommands {

    /**
     * Whatever the user's configuration says, ssh must run our command, pass our input on, stay in the foreground and
     * ask nothing. An older ssh lacks some of these settings.
     */
    private static final List<String> SSH_SETTINGS = List.of(
            "-x",
            "-T",
            "-oBatchMode=yes",
            "-oControlMaster=no",
            "-oIgnoreUnknown=*",
            "-oRemoteCommand=none",
            "-oSessionType=default",
            "-oStdinNull=no",
            "-oForkAfterAuthentication=no");

    private static final Pattern SSH_FORWARDING =
            Pattern.compile("(?i:.*(Local|Remote|Dynamic)Forward.*)|-[46AaCfGgKkMNnqsTtVvXxYy]*[LRD].*");

    private final ClusterSpec cluster;
    private final Caller caller;

    public DaemonCommands(ClusterSpec cluster, Caller caller) {
        this.cluster = cluster;
        this.caller = caller;
    }

    /** Wireup is expected at the same path on every host. So is Java, and if it is not there the usual search holds. */
    public List<String> daemon(boolean ofPool, DaemonJoinInfo joinInfo) {
        String java = ByteStrings.ofText(System.getProperty("java.home") + "/bin/java");
        var command = new ArrayList<>(List.of(caller.product() + "/bin/wireup", ClusterSpec.DAEMON_COMMAND, java));
        if (ofPool) {
            command.add("pool");
        }
        if (cluster.secret().isPresent()) {
            SharedSecret secret = cluster.secret().get();
            command.addAll(joinInfo.asArguments(secret, absolute(secret.file())));
        }
        return command;
    }

    public List<String> ssh(Host host, List<String> daemon) {
        String program = program();
        var command = new ArrayList<>(List.of(program));
        // ssh keeps the first value of a setting, so the user's come first.
        command.addAll(cluster.launcherProgram().arguments());
        // Any other program gets none of ours, since the host and the command are all that a stand-in must understand.
        if (program.equals("ssh") || program.endsWith("/ssh")) {
            command.addAll(SSH_SETTINGS);
            // A configured forwarding fails from the second login on, whose port is taken. This would clear a typed one
            // too.
            if (cluster.launcherProgram().arguments().stream().noneMatch(SSH_FORWARDING.asMatchPredicate())) {
                command.add("-oClearAllForwardings=yes");
            }
        }
        command.add(host.user().isEmpty() ? host.name() : host.user() + "@" + host.name());
        daemon.forEach(word -> command.add(quoted(word)));
        return command;
    }

    /** One command that starts the daemons of all of these hosts. */
    public List<String> batch(List<Host> hosts, List<String> daemon) {
        var command = new ArrayList<>(List.of(program()));
        command.addAll(cluster.batch().launchOptions(hosts));
        command.addAll(cluster.launcherProgram().arguments());
        command.addAll(daemon);
        return command;
    }

    /** Absolute if it is a path, since other nodes run it too. */
    private String program() {
        String program = cluster.launcherProgram().program();
        return program.contains("/") ? absolute(program) : program;
    }

    private String absolute(String path) {
        String directory = caller.shell().directory();
        return path.startsWith("/") || directory.isEmpty() ? path : directory + "/" + path;
    }

    /** As one word for sh, csh and fish, which agree only outside quotes on what a backslash does. */
    static String quoted(String word) {
        return word.matches("[\\w/.,:+-]+") ? word : "'" + word.replaceAll("['!\\\\]", "'\\\\$0'") + "'";
    }
}
