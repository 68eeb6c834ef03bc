package dev.wireup.supervisor.binding;

import java.util.BitSet;
import java.util.List;
import java.util.Optional;

/**
 * One GPU of a machine.
 *
 * @param near the CPUs that are closest to it, or none if that is not known
 * @param uuid or empty
 */
record Gpu(Vendor vendor, BitSet near, String uuid) {
    /** A machine that has several vendors' GPUs is taken to compute on the first's. */
    enum Vendor {
        NVIDIA("CUDA_VISIBLE_DEVICES"),
        AMD("ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL"),
        INTEL("ZE_AFFINITY_MASK");

        @SuppressWarnings("ImmutableEnumChecker") // List.of is immutable.
        private final List<String> variables;

        Vendor(String... variables) {
            this.variables = List.of(variables);
        }

        /** The one that we set, and then those that the vendor's libraries apply on top of it. */
        List<String> variables() {
            return variables;
        }

        /** Of a PCI device that is a GPU. Both numbers are four hexadecimal digits. */
        static Optional<Vendor> of(String deviceClass, String vendor) {
            boolean display = deviceClass.startsWith("03");
            return Optional.ofNullable(
                    switch (vendor) {
                        case "10de" -> display ? NVIDIA : null;
                        // AMD's newer cards call themselves accelerators.
                        case "1002" -> display || deviceClass.equals("1200") ? AMD : null;
                        case "8086" -> display ? INTEL : null;
                        default -> null;
                    });
        }
    }
}
