package dev.wireup.cluster.daemon;

import dev.wireup.cluster.orders.Order;
import dev.wireup.node.ranks.NodeShare;
import dev.wireup.protocol.ByteStrings;
import dev.wireup.supervisor.spec.LaunchSpec;
import java.io.File;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * In a daemon that runs from a copy of Wireup: turns the paths into the launcher's folder, in the ranks' variables and
 * as their programs, into those of the copy.
 */
record OwnPaths(String original, String copy) {
    /** Set for such a daemon by the script that starts it, to the launcher's folder. */
    static final String ORIGINAL_VARIABLE = "WIREUP_COPY_OF";

    Order applyTo(Order order) {
        if (order instanceof Order.Plan plan) {
            LaunchSpec launch = plan.launch();
            return new Order.Plan(
                    launch.withEnvironment(variables(launch.environment())).withPrograms(programs(launch.programs())),
                    plan.shell(),
                    plan.window());
        } else if (order instanceof Order.Start start) {
            NodeShare share = start.share();
            return new Order.Start(new NodeShare(
                    share.step(),
                    share.ticket(),
                    programs(share.programs()),
                    share.ranks(),
                    share.routes(),
                    share.binding()));
        }
        return order;
    }

    private List<LaunchSpec.Program> programs(List<LaunchSpec.Program> programs) {
        return programs.stream()
                .map(program -> program.relocated(path(program.arguments().get(0)), program.directory())
                        .withVariables(variables(program.assigned()), program.withheld()))
                .toList();
    }

    private Map<String, String> variables(Map<String, String> variables) {
        var own = new LinkedHashMap<>(variables);
        own.replaceAll((name, value) -> value.contains(original)
                ? Stream.of(value.split(":", -1)).map(this::path).collect(Collectors.joining(":"))
                : value);
        return own;
    }

    /** The folder itself stays, and so does whatever else the user keeps in it. */
    private String path(String path) {
        String own = path.startsWith(original + "/") ? copy + path.substring(original.length()) : "";
        return own.length() > copy.length() + 1 && new File(ByteStrings.text(own)).exists() ? own : path;
    }
}
