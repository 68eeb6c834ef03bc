package dev.wireup.node.output;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

/** Output as Open MPI's {@code --xml} spells it. It works on bytes, since a rank's need not be text. */
final class XmlLines {
    static final String OPENING = "<mpirun>\n";
    static final String CLOSING = "</mpirun>\n";

    private XmlLines() {}

    /** One element, on a line of its own, for a line or a part of one. */
    static byte[] element(StreamRoute route, byte[] label, byte[] bytes, int from, int to) {
        var xml = new StringBuilder("<" + route.streamName() + " rank=\"" + route.rank() + "\"");
        xml.append(route.step() == 0 ? ">" : " job=\"" + (route.step() + 1) + "\">");
        escape(label, 0, label.length, xml);
        escape(bytes, from, to, xml);
        return xml.append("</")
                .append(route.streamName())
                .append(">\n")
                .toString()
                .getBytes(ISO_8859_1);
    }

    private static void escape(byte[] bytes, int from, int to, StringBuilder xml) {
        for (int at = from; at < to; at++) {
            int each = Byte.toUnsignedInt(bytes[at]);
            switch (each) {
                case '&' -> xml.append("&amp;");
                case '<' -> xml.append("&lt;");
                case '>' -> xml.append("&gt;");
                default -> {
                    if (each < ' ') {
                        xml.append(each < 10 ? "&#00" : "&#0").append(each).append(';');
                    } else {
                        xml.append((char) each);
                    }
                }
            }
        }
    }
}
