package dev.wireup.stepd.watch;

import dev.wireup.protocol.ByteStrings;
import dev.wireup.protocol.Reply;
import dev.wireup.protocol.Request;
import java.util.Locale;

/** Requests and replies for a person. Values may hold leftover memory, so they are shown only on request. */
final class TraceText {
    private static final int MAX_CHARS = 2000;

    private TraceText() {}

    static String of(Request request, boolean values) {
        String text = request.toString();
        if (request instanceof Request.Put put) {
            text = "put " + put.key() + " " + value(put.value(), values);
        } else if (request instanceof Request.Get get) {
            text = "get " + get.key();
        } else if (request instanceof Request.Fence fence) {
            text = "fence" + (fence.group() == null ? "" : " " + fence.group().text());
        } else if (request instanceof Request.PutNodeAttribute put) {
            text = "put on node " + put.key() + " " + value(put.value(), values);
        } else if (request instanceof Request.Publish publish) {
            text = "publish " + publish.service() + " " + value(publish.port(), values);
        } else if (!values
                && (request instanceof Request.Ring
                        || request instanceof Request.Spawn
                        || request instanceof Request.InitAck
                        || request instanceof Request.FullInit)) {
            text = request.getClass().getSimpleName();
        }
        return shown(text);
    }

    static String of(Reply reply, boolean values) {
        if (reply instanceof Reply.Value found) {
            return shown("value " + value(found.value(), values));
        }
        return shown(reply instanceof Reply.Neighbours && !values ? "neighbours" : reply.toString());
    }

    private static String value(String value, boolean shown) {
        return shown ? "= " + value : "(" + value.length() + " bytes)";
    }

    private static String shown(String text) {
        int name = text.split("[\\[ ]", 2)[0].length();
        return ByteStrings.readable(text.substring(0, name).toLowerCase(Locale.ROOT) + text.substring(name), MAX_CHARS);
    }
}
