package dev.wireup.harness.product;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** A real Slurm on loopback, whose nodes are n1, n2 and so on. */
public final class Slurm {
    private final Process script;
    private final Path configuration;
    private final String site;

    /** A copy of the product, which an ordinary user can read wherever the checkout is. */
    private final Path product;

    /** The settings are more lines of slurm.conf. */
    public Slurm(int nodes, String... settings) throws Exception {
        Needs.root();
        // It stops when its stdin closes, so also if this JVM is killed.
        var builder = new ProcessBuilder(
                        ProductFixture.CHECKOUT + "/scripts/with-slurm",
                        "" + nodes,
                        "sh",
                        "-c",
                        "echo $SLURM_CONF; cat")
                .redirectError(ProcessBuilder.Redirect.INHERIT);
        builder.environment().put("SLURM_PRODUCT", ProductFixture.PRODUCT.toString());
        builder.environment().put("SLURM_SITE_CONF", String.join("\n", settings));
        script = builder.start();
        configuration = Path.of(script.inputReader().readLine());
        product = configuration.resolveSibling("wireup");
        site = Files.readString(configuration.resolveSibling("site.conf"));
    }

    public Path configuration() {
        return configuration;
    }

    public void loadPlugin(String arguments) throws IOException {
        Files.writeString(
                configuration.resolveSibling("plugstack.conf"),
                "required " + product.resolve("lib/spank_wireup.so") + " " + arguments + "\n");
    }

    /** Lines of slurm.conf that only the commands started from now on see, and no daemon. */
    public void configure(String... lines) throws IOException {
        Files.writeString(configuration.resolveSibling("site.conf"), site + String.join("\n", lines) + "\n");
    }

    public Path product() {
        return product;
    }

    /** Those that the plugin has started, oldest first. */
    public List<ProcessHandle> jvms() {
        return ProcessHandle.allProcesses()
                .filter(each -> each.parent()
                        .flatMap(parent -> parent.info().command())
                        .orElse("")
                        .startsWith(product.toString()))
                .sorted(Comparator.comparing(ProcessHandle::pid))
                .toList();
    }

    public void stop() throws Exception {
        script.getOutputStream().close();
        assertThat(script.waitFor(1, TimeUnit.MINUTES)).isTrue();
    }
}
