package dev.wireup.launcher.cli.placement;

import dev.wireup.launcher.cli.option.Parameter;
import dev.wireup.launcher.cli.option.Parameters;
import dev.wireup.supervisor.binding.CpuChoice;
import dev.wireup.supervisor.binding.CpuLists;
import dev.wireup.supervisor.binding.Level;
import dev.wireup.supervisor.binding.ListedCpus;
import dev.wireup.supervisor.binding.PinDomains;
import dev.wireup.supervisor.binding.PinShifts;
import dev.wireup.supervisor.binding.Policy;
import dev.wireup.supervisor.input.Setting;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.input.Values;
import dev.wireup.tree.RangeSet;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Gives Intel MPI's {@code I_MPI_PIN} variables their meaning, and its two options that stand for them. */
final class IntelPinning {
    private static final String DOMAINS =
            "core, socket, numa, node, cache1 to cache3, cache, omp, auto, a size or [MASK,MASK]";

    private final Parameters parameters;
    private final Set<String> threads;
    private final PinDomains.Order order;
    private final Level cell;

    /** {@code threads} are the programs' values of {@code OMP_NUM_THREADS}. */
    IntelPinning(Parameters parameters, Set<String> threads) throws UsageException {
        this.parameters = parameters;
        this.threads = threads;
        if (parameters.isOn(Parameter.PIN_NEAR_NETWORK)) {
            throw UsageException.unsupported(
                    parameters.get(Parameter.PIN_NEAR_NETWORK).shown(), "list the CPUs beside the network card");
        }
        Setting ordered = parameters.get(Parameter.PIN_ORDER);
        order = ordered.isGiven() ? order(ordered, word(ordered)) : PinDomains.Order.BUNCH;
        Setting unit = parameters.get(Parameter.PIN_CELL);
        cell = switch (word(unit)) {
            case "", "unit" -> Level.HWTHREAD;
            case "core" -> Level.CORE;
            default -> throw UsageException.badValue(unit.source(), "unit or core", unit.value());
        };
    }

    /** The variables that {@code -binding 'domain=omp;order=compact'} stands for. */
    static Map<String, String> variablesOf(Setting option) throws UsageException {
        var variables = new LinkedHashMap<String, String>();
        for (String item : option.value().strip().split(" *;[ ;]*", 0)) {
            String[] sides = item.toLowerCase(Locale.ROOT).split(" *= *", 2);
            String value = sides[sides.length - 1];
            switch (sides[0]) {
                case "pin" -> variables.put("I_MPI_PIN", value);
                case "cell", "domain", "order" ->
                    variables.put("I_MPI_PIN_" + sides[0].toUpperCase(Locale.ROOT), value);
                case "map" ->
                    variables.put("I_MPI_PIN_PROCESSOR_LIST", value.matches("\\d.*") ? value : "map=" + value);
                default -> throw UsageException.badValue(option.source(), "pin=, cell=, map=, domain= or order=", item);
            }
        }
        return variables;
    }

    /** {@code -cpu-bind}: so many CPUs for each rank, or {@code list:0-1:2,5}. */
    static CpuChoice cpusOf(Setting option) throws UsageException {
        String text = word(option);
        if (!text.startsWith("list:")) {
            int size = Values.count(option.source(), text, 1, Policy.MAX_CPUS);
            return new PinDomains(
                    size, Level.MACHINE, PinDomains.Order.COMPACT, PinDomains.Order.BUNCH, Level.HWTHREAD);
        }
        var sets = new ArrayList<RangeSet>();
        for (String set : text.substring("list:".length()).split(":", -1)) {
            sets.add(RangeSet.of(CpuLists.numbers(option.source(), set)));
        }
        return new ListedCpus(option.source(), sets, false);
    }

    static boolean isAskedFor(Parameters parameters) throws UsageException {
        return !parameters.isOff(Parameter.PIN)
                && Stream.of(
                                Parameter.PIN,
                                Parameter.PIN_DOMAIN,
                                Parameter.PIN_LIST,
                                Parameter.PIN_EXCLUDED,
                                Parameter.PIN_ORDER,
                                Parameter.PIN_CELL)
                        .anyMatch(parameter -> parameters.get(parameter).isGiven());
    }

    RangeSet excluded() throws UsageException {
        Setting setting = parameters.get(Parameter.PIN_EXCLUDED);
        return setting.isGiven() ? RangeSet.of(CpuLists.numbers(setting.source(), setting.value())) : RangeSet.EMPTY;
    }

    /** As Intel's manual says, a domain wins over a list. */
    CpuChoice toCpus() throws UsageException {
        Setting domain = parameters.get(Parameter.PIN_DOMAIN);
        Setting list = parameters.get(Parameter.PIN_LIST);
        if (!domain.isGiven() && list.isGiven()) {
            return word(list).matches("\\d.*") ? listed(list) : computed(list);
        }
        return word(domain).startsWith("[") ? masks(domain) : domains(domain);
    }

    private CpuChoice domains(Setting setting) throws UsageException {
        String[] parts = word(setting).split(":", 2);
        PinDomains.Order layout = switch (parts.length == 2 ? parts[1] : "compact") {
            case "compact" -> PinDomains.Order.COMPACT;
            case "platform" -> PinDomains.Order.RANGE;
            case "scatter" -> PinDomains.Order.SCATTER;
            default ->
                throw UsageException.badValue(setting.source(), "platform, compact or scatter after ':'", parts[1]);
        };
        Optional<Level> shape = shape(parts[0]);
        int size = PinDomains.BY_SHAPE;
        if (parts[0].isEmpty() || parts[0].equals("auto")) {
            size = PinDomains.SHARED_OUT;
        } else if (parts[0].equals("omp")) {
            size = threadsOfRank();
        } else if (parts[0].matches("\\d+")) {
            size = Values.count(setting.source(), parts[0], 1, Policy.MAX_CPUS);
        } else if (shape.isEmpty()) {
            throw UsageException.badValue(setting.source(), DOMAINS, setting.value());
        }
        return new PinDomains(size, shape.orElse(Level.MACHINE), layout, order, cell);
    }

    /** Without the variable, OpenMP takes the whole machine. */
    private int threadsOfRank() throws UsageException {
        if (threads.size() > 1) {
            throw UsageException.unsupported(
                    "I_MPI_PIN_DOMAIN=omp with a different OMP_NUM_THREADS for each program",
                    "list each rank's CPUs with -cpu-bind list:0-3:4,5");
        }
        String outermost = String.join("", threads).split(",", 2)[0];
        return outermost.isBlank() ? Policy.MAX_CPUS : Values.count("OMP_NUM_THREADS", outermost, 1, Policy.MAX_CPUS);
    }

    private CpuChoice masks(Setting setting) throws UsageException {
        var sets = new ArrayList<RangeSet>();
        for (String mask : word(setting).replaceAll("^\\[|]$|0x", "").split(",", -1)) {
            if (!mask.matches("\\p{XDigit}{1,2048}") || mask.matches("0+")) {
                throw UsageException.badValue(setting.source(), "hexadecimal masks, as in [f,f0]", setting.value());
            }
            var bits = new BigInteger(mask, 16);
            sets.add(RangeSet.of(IntStream.range(0, bits.bitLength())
                    .filter(bits::testBit)
                    .boxed()
                    .toList()));
        }
        return withoutExcluded(setting, sets, true);
    }

    private CpuChoice listed(Setting setting) throws UsageException {
        List<Integer> cpus = CpuLists.numbers(setting.source(), setting.value());
        return withoutExcluded(setting, cpus.stream().map(RangeSet::only).toList(), false);
    }

    private CpuChoice withoutExcluded(Setting setting, List<RangeSet> sets, boolean withRest) throws UsageException {
        RangeSet excluded = excluded();
        List<RangeSet> left = sets.stream()
                .map(set -> set.without(excluded))
                .filter(set -> !set.isEmpty())
                .toList();
        if (left.isEmpty()) {
            throw new UsageException("every CPU of " + setting.shown() + " is excluded");
        }
        return new ListedCpus(setting.source(), left, withRest);
    }

    /** Such as {@code allcores:map=scatter} or {@code all:grain=2,shift=3}. */
    private CpuChoice computed(Setting setting) throws UsageException {
        Level unit = parameters.get(Parameter.PIN_CELL).isGiven() ? cell : Level.CORE;
        var amounts = new HashMap<String, PinShifts.Amount>();
        PinDomains.Order mapped = null;
        for (String item : word(setting).replaceFirst("^:", "").split("[:,]", -1)) {
            String[] sides = item.split("=", 2);
            switch (sides[0] + (sides.length == 2 ? "=" : "")) {
                case "all" -> unit = cell;
                case "allcores" -> {}
                case "allsocks", "allsockets" -> unit = Level.SOCKET;
                case "map=" -> mapped = order(setting, sides[1]);
                case "grain=", "shift=" -> amounts.put(sides[0], amount(setting, sides[1], 1));
                case "preoffset=", "postoffset=", "offset=" ->
                    amounts.put(sides[0].replace("post", ""), amount(setting, sides[1], 0));
                default ->
                    throw UsageException.badValue(
                            setting.source(),
                            "CPUs, or all, allcores or allsocks with map=, grain=, shift= or offset=",
                            setting.value());
            }
        }
        if (mapped != null && !amounts.isEmpty()) {
            throw new UsageException(setting.shown() + " has map= beside a grain, shift or offset; leave one out");
        } else if (mapped != null) {
            return new PinDomains(1, Level.MACHINE, PinDomains.Order.COMPACT, mapped, unit);
        }
        var one = new PinShifts.Amount(Level.CPU, 1);
        var none = new PinShifts.Amount(Level.CPU, 0);
        return new PinShifts(
                unit,
                amounts.getOrDefault("grain", one),
                amounts.getOrDefault("shift", one),
                amounts.getOrDefault("preoffset", none),
                amounts.getOrDefault("offset", none));
    }

    private static PinShifts.Amount amount(Setting setting, String word, int least) throws UsageException {
        Optional<Level> shape = shape(word);
        return switch (word) {
            case "fine" -> new PinShifts.Amount(Level.CPU, least);
            case "half", "mid" -> new PinShifts.Amount(Level.SOCKET, 2);
            case "third" -> new PinShifts.Amount(Level.SOCKET, 3);
            case "quarter" -> new PinShifts.Amount(Level.SOCKET, 4);
            case "octavo" -> new PinShifts.Amount(Level.SOCKET, 8);
            default ->
                shape.isPresent()
                        ? new PinShifts.Amount(shape.get(), 1)
                        : new PinShifts.Amount(Level.CPU, Values.count(setting.source(), word, least, Policy.MAX_CPUS));
        };
    }

    private static Optional<Level> shape(String word) {
        return switch (word) {
            case "core", "socket", "numa" -> Level.named(word);
            case "sock" -> Optional.of(Level.SOCKET);
            case "node" -> Optional.of(Level.MACHINE);
            case "cache1" -> Optional.of(Level.L1CACHE);
            case "cache2" -> Optional.of(Level.L2CACHE);
            case "cache3", "cache" -> Optional.of(Level.L3CACHE);
            default -> Optional.empty();
        };
    }

    private static PinDomains.Order order(Setting setting, String word) throws UsageException {
        if (!word.matches("bunch|compact|spread|scatter|range")) {
            throw UsageException.badValue(setting.source(), "bunch, compact, spread, scatter or range", word);
        }
        return PinDomains.Order.valueOf(word.toUpperCase(Locale.ROOT));
    }

    private static String word(Setting setting) {
        return setting.value().replaceAll("\\s", "").toLowerCase(Locale.ROOT);
    }
}
