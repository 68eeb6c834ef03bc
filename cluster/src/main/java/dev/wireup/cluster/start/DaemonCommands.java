package dev.wireup.cluster.start;

import dev.wireup.node.context.Caller;
import dev.wireup.protocol.ByteStrings;
import dev.wireup.stepd.files.BytePaths;
import dev.wireup.supervisor.hosts.Host;
import dev.wireup.supervisor.spec.ClusterSpec;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/**
 * The command lines that start daemons. They hold nothing of the job, which reaches a daemon through the tree.
 *
 * @param forPool whether the daemons will be a pool's, whose JVMs have other options
 * @param outliveEachOther whether each must run on when another is lost
 */
public record DaemonCommands(ClusterSpec cluster, Caller caller, boolean forPool, boolean outliveEachOther) {
    public DaemonCommands(ClusterSpec cluster, Caller caller, boolean forPool) {
        this(cluster, caller, forPool, forPool);
    }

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

    /** Wireup is expected at the same path on every host. So is Java, and if it is not there the usual search holds. */
    public List<String> daemon() {
        String java = ByteStrings.ofText(System.getProperty("java.home") + "/bin/java");
        return List.of(caller.product() + "/bin/wireup", ClusterSpec.DAEMON_COMMAND, java);
    }

    public List<String> daemon(DaemonJoinInfo joinInfo) {
        var command = new ArrayList<>(daemon());
        if (forPool) {
            command.add("pool");
        }
        cluster.secret().ifPresent(secret -> command.addAll(joinInfo.asArguments(secret, absolute(secret.file()))));
        return command;
    }

    /** What runs these words on the hosts. Only a batch system takes more than one. */
    public List<String> on(List<Host> hosts, List<String> words) {
        if (cluster.isForked(hosts.get(0), caller.host())) {
            return words;
        } else if (cluster.launcher() != ClusterSpec.Launcher.BATCH) {
            return ssh(hosts.get(0), words);
        }
        var command = new ArrayList<>(List.of(program()));
        if (outliveEachOther) {
            command.addAll(cluster.batch().optionsToOutliveANode());
        }
        command.addAll(cluster.batch()
                .launchOptions(program(), cluster.launcherProgram().arguments(), hosts));
        words.forEach(word -> command.add(cluster.batch().runsShell() ? quoted(word) : word));
        return command;
    }

    private List<String> ssh(Host host, List<String> words) {
        String program = program();
        var command = new ArrayList<>(List.of(program));
        // ssh keeps the first value of a setting, so the user's come first.
        command.addAll(cluster.launcherProgram().arguments());
        // Any other program gets none of ours, since the host and the command are all that it must understand.
        if (program.equals("ssh") || program.endsWith("/ssh")) {
            command.addAll(SSH_SETTINGS);
            // A configured forwarding fails from the second login on. This would clear a typed one too.
            if (cluster.launcherProgram().arguments().stream().noneMatch(SSH_FORWARDING.asMatchPredicate())) {
                command.add("-oClearAllForwardings=yes");
            }
        }
        command.add(host.user().isEmpty() ? host.name() : host.user() + "@" + host.name());
        words.forEach(word -> command.add(quoted(word)));
        return command;
    }

    /** Absolute if it is a path, since other nodes run it too. */
    private String program() {
        String program = cluster.launcherProgram().program();
        return program.contains("/") ? absolute(program) : program;
    }

    private String absolute(String path) {
        return BytePaths.resolve(caller.shell().directory(), path);
    }

    /** As one word for sh, csh and fish, which agree only outside quotes on what a backslash does. */
    static String quoted(String word) {
        return word.matches("[\\w/.,:+-]+") ? word : "'" + word.replaceAll("['!\\\\]", "'\\\\$0'") + "'";
    }
}
