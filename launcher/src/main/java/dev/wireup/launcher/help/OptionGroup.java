package dev.wireup.launcher.help;

import java.util.List;

/** Options that are shown under one heading. */
public record OptionGroup(String title, List<OptionHelp> options) {
    public static OptionGroup of(String title, OptionHelp... options) {
        return new OptionGroup(title, List.of(options));
    }
}
