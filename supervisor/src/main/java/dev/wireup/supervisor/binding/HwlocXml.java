package dev.wireup.supervisor.binding;

import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.input.UserFiles;
import dev.wireup.tree.RangeSet;
import java.io.IOException;
import java.io.StringReader;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Deque;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import javax.xml.stream.XMLInputFactory;
import javax.xml.stream.XMLStreamConstants;
import javax.xml.stream.XMLStreamException;
import javax.xml.stream.XMLStreamReader;

/** A machine as {@code lstopo} has saved it. */
final class HwlocXml implements Hardware {
    private static final int MAX_FILE_MEBIBYTES = 16;

    private final Map<Level, List<BitSet>> parts = new EnumMap<>(Level.class);
    private final BitSet cpus = new BitSet();
    private final BitSet numaNodes = new BitSet();
    private final Map<String, Gpu> gpus = new TreeMap<>();

    /** The CPUs of the objects that are open, the innermost first. */
    private final Deque<BitSet> around = new ArrayDeque<>(List.of(new BitSet()));

    private HwlocXml() {}

    static HwlocXml read(UserFiles files, String path) throws IOException {
        var machine = new HwlocXml();
        try {
            XMLInputFactory factory = XMLInputFactory.newDefaultFactory();
            factory.setProperty(XMLInputFactory.SUPPORT_DTD, false);
            String text = String.join("\n", files.lines(path, MAX_FILE_MEBIBYTES));
            machine.addAll(factory.createXMLStreamReader(new StringReader(text.strip())));
        } catch (UsageException e) {
            throw new IOException(e.getMessage() + " (hwloc's description of the machine)", e);
        } catch (XMLStreamException | NumberFormatException e) {
            throw new IOException(UsageException.quoted(path) + " is not XML as lstopo writes it", e);
        }
        if (machine.cpus.isEmpty()) {
            throw new IOException(UsageException.quoted(path) + " describes no CPU");
        }
        return machine;
    }

    @Override
    public int partOf(int cpu, Level level) {
        // Memory of another kind, or without CPUs of its own, may be listed around the CPU's own domain.
        BitSet smallest = null;
        for (BitSet part : parts.getOrDefault(level, List.of())) {
            if (part.get(cpu) && (smallest == null || part.cardinality() < smallest.cardinality())) {
                smallest = part;
            }
        }
        if (smallest != null) {
            return smallest.nextSetBit(0);
        }
        return level.isProcessor() ? cpu : level.compareTo(Level.NUMA) < 0 ? NO_PART : 0;
    }

    @Override
    public BitSet cpus() {
        return cpus;
    }

    @Override
    public RangeSet numaNodes() {
        return RangeSet.of(numaNodes);
    }

    @Override
    public List<Gpu> gpus() {
        return List.copyOf(gpus.values());
    }

    private void addAll(XMLStreamReader xml) throws XMLStreamException {
        while (xml.hasNext()) {
            int event = xml.next();
            if (event == XMLStreamConstants.START_ELEMENT && xml.getLocalName().equals("object")) {
                add(xml);
            } else if (event == XMLStreamConstants.END_ELEMENT
                    && xml.getLocalName().equals("object")) {
                around.pop();
            }
        }
    }

    private void add(XMLStreamReader object) {
        String type = attribute(object, "type").toLowerCase(Locale.ROOT);
        String mask = attribute(object, "cpuset");
        BitSet own = mask.isEmpty() ? around.element() : bitsOf(mask);
        around.push(own);
        switch (type) {
            case "pu" -> cpus.or(own);
            case "numanode" -> numaNodes.or(bitsOf(attribute(object, "nodeset")));
            case "pcidev" -> {
                // As in "0302 [10de:20b0] [10de:134f] a1".
                String[] words = attribute(object, "pci_type").split("[ \\[:]+", -1);
                Gpu.Vendor.of(words[0], words[Math.min(1, words.length - 1)])
                        .ifPresent(vendor -> gpus.put(attribute(object, "pci_busid"), new Gpu(vendor, own, "")));
            }
            default -> {}
        }
        // Version 1 of the format gives a cache's level apart.
        String name = type.equals("cache") ? "l" + attribute(object, "depth") + "cache" : type;
        Level.named(name.replace("numanode", "numa"))
                .ifPresent(level ->
                        parts.computeIfAbsent(level, key -> new ArrayList<>()).add(own));
    }

    /** Words of 32 bits, the highest first, of which an empty one is zero. */
    private static BitSet bitsOf(String mask) {
        var bits = new BitSet();
        String[] words = mask.split(",", -1);
        if (words.length > Policy.MAX_CPUS / Integer.SIZE) {
            throw new NumberFormatException("too many CPUs");
        }
        for (int index = 0; index < words.length; index++) {
            int word = Integer.parseUnsignedInt("0" + words[words.length - 1 - index].replace("0x", ""), 16);
            for (int bit = 0; bit < Integer.SIZE; bit++) {
                bits.set(index * Integer.SIZE + bit, (word >>> bit & 1) == 1);
            }
        }
        return bits;
    }

    private static String attribute(XMLStreamReader object, String name) {
        return Objects.requireNonNullElse(object.getAttributeValue(null, name), "");
    }
}
