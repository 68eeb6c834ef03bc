package dev.wireup.supervisor.binding;

import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

/** Deals one machine's GPUs to its ranks, each the nearest to its CPUs that are free. */
final class GpuAssigner {
    private static final String ORDER_VARIABLE = "CUDA_DEVICE_ORDER";

    private final Binding.Gpus wanted;
    private final List<Gpu> found;
    private final Map<String, Integer> users = new HashMap<>();

    /** A GPU by its name in the vendor's variable. */
    record Device(String name, BitSet near) {}

    /** One rank's GPUs. {@code numberedByUs} is whether their names come from no list of the user's. */
    record Share(Gpu.Vendor vendor, List<Device> devices, boolean numberedByUs) {
        List<String> names() {
            return devices.stream().map(Device::name).toList();
        }

        String describe() {
            return ", with "
                    + (devices.isEmpty() ? "no GPU" : devices.size() == 1 ? "GPU " : "GPUs ")
                    + String.join(",", names());
        }

        void applyTo(Map<String, String> environment) {
            // AMD's others would choose again, among the rank's own.
            vendor.variables().forEach(environment::remove);
            environment.put(vendor.variables().get(0), String.join(",", names()));
            if (vendor == Gpu.Vendor.NVIDIA && numberedByUs) {
                environment.put(ORDER_VARIABLE, "PCI_BUS_ID");
            }
        }
    }

    /** {@code taken} has a name for each GPU of each rank that runs on the machine already. */
    GpuAssigner(Binding.Gpus wanted, List<Gpu> found, List<String> taken) {
        this.wanted = wanted;
        this.found = found;
        taken.forEach(name -> users.merge(name, 1, Integer::sum));
    }

    /** {@code cpus} is empty for ranks that are not bound. */
    List<Share> assign(List<Map<String, String>> environments, List<BitSet> cpus) throws IOException {
        var offers = new ArrayList<Share>();
        var shares = new ArrayList<Share>();
        for (Map<String, String> environment : environments) {
            Share offer = offerIn(environment);
            offers.add(offer);
            shares.add(new Share(offer.vendor(), new ArrayList<>(), offer.numberedByUs()));
        }
        // A rank with no GPU beside it must not take one from a rank that has.
        for (int local = 0; local < cpus.size() && wanted.only() < 0; local++) {
            takeNear(offers.get(local), cpus.get(local), shares.get(local).devices(), shares.size());
        }
        for (int local = 0; local < shares.size(); local++) {
            takeAny(offers.get(local), shares.get(local).devices(), shares.size());
        }
        return shares;
    }

    private void takeNear(Share offer, BitSet cpus, List<Device> own, int ranks) {
        // Where ranks share, no GPU gets more than its part of them.
        int most = wanted.shared()
                ? (int) Math.ceil(
                        (double) ranks * wanted.perRank() / offer.devices().size())
                : 1;
        while (own.size() < wanted.perRank()) {
            Optional<Device> best = leastUsed(
                    offer.devices().stream()
                            .filter(device -> device.near().intersects(cpus) && usersOf(device) < most)
                            .toList(),
                    own);
            if (best.isEmpty()) {
                return;
            }
            take(best.get(), own);
        }
    }

    private void takeAny(Share offer, List<Device> own, int ranks) throws IOException {
        if (wanted.only() >= offer.devices().size()) {
            throw new IOException("cannot bind to gpu" + wanted.only() + ": " + describe(offer) + ", counted from 0");
        } else if (wanted.only() >= 0) {
            take(offer.devices().get(wanted.only()), own);
        }
        while (own.size() < wanted.perRank()) {
            Optional<Device> best = leastUsed(offer.devices(), own);
            if (best.isEmpty() || (usersOf(best.get()) > 0 && !wanted.shared())) {
                throw new IOException("cannot give " + ranks + (ranks == 1 ? " rank " : " ranks ")
                        + counted(wanted.perRank()) + " each: " + describe(offer)
                        + (offer.devices().size() < wanted.perRank() ? "" : "; --oversubscribe lets ranks share them"));
            }
            take(best.get(), own);
        }
    }

    private Optional<Device> leastUsed(List<Device> devices, List<Device> own) {
        return devices.stream().filter(device -> !own.contains(device)).min(Comparator.comparingInt(this::usersOf));
    }

    private int usersOf(Device device) {
        return users.getOrDefault(device.name(), 0);
    }

    private void take(Device device, List<Device> own) {
        own.add(device);
        users.merge(device.name(), 1, Integer::sum);
    }

    /** All that a rank with these variables may use. */
    private Share offerIn(Map<String, String> environment) {
        Gpu.Vendor vendor = vendorFor(environment);
        List<Gpu> gpus = found.stream().filter(gpu -> gpu.vendor() == vendor).toList();
        List<String> names =
                IntStream.range(0, gpus.size()).mapToObj(Integer::toString).toList();
        Optional<String> variable =
                vendor.variables().stream().filter(environment::containsKey).findFirst();
        if (variable.isPresent()) {
            names = listed(environment.getOrDefault(variable.get(), ""));
        }
        return new Share(
                vendor,
                names.stream().map(name -> new Device(name, near(name, gpus))).toList(),
                variable.isEmpty());
    }

    /** Slurm may set every vendor's variable, so what the machine has comes first. */
    private Gpu.Vendor vendorFor(Map<String, String> environment) {
        Comparator<Gpu.Vendor> byEvidence = Comparator.comparingInt(vendor -> {
            boolean present = found.stream().anyMatch(gpu -> gpu.vendor() == vendor);
            boolean listed = vendor.variables().stream().anyMatch(environment::containsKey);
            // Intel's may be only the graphics of the CPU.
            if (present && vendor != Gpu.Vendor.INTEL) {
                return listed ? 0 : 1;
            }
            return (listed ? 2 : 4) + (present ? 0 : 1);
        });
        return List.of(Gpu.Vendor.values()).stream().min(byEvidence).orElseThrow();
    }

    /** The libraries stop at a word that is no GPU, which is how Slurm and users say "none". */
    private static List<String> listed(String list) {
        return List.of(list.split(",", -1)).stream()
                .map(String::strip)
                .takeWhile(name -> name.matches("\\d[\\d.]*|(GPU|MIG)-.+"))
                .distinct()
                .toList();
    }

    /** A name is a number, a number and a tile, or the start of a UUID. */
    private static BitSet near(String name, List<Gpu> gpus) {
        for (int index = 0; index < gpus.size(); index++) {
            Gpu gpu = gpus.get(index);
            if ((name + ".").startsWith(index + ".") || gpu.uuid().startsWith(name)) {
                return gpu.near();
            }
        }
        return new BitSet();
    }

    private static String describe(Share offer) {
        String count = counted(offer.devices().size());
        return offer.numberedByUs()
                ? "the job may use " + count
                : offer.vendor().variables().get(0) + " lists " + count;
    }

    private static String counted(int gpus) {
        return gpus + (gpus == 1 ? " GPU" : " GPUs");
    }
}
