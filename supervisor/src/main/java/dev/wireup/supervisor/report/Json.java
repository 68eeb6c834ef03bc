package dev.wireup.supervisor.report;

import com.google.gson.GsonBuilder;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** JSON from maps and lists. The library is loaded only by a job that writes some. */
public final class Json {
    private Json() {}

    /** Names and values by turns, which keep their order. */
    public static Map<String, @Nullable Object> object(@Nullable Object... pairs) {
        var object = new LinkedHashMap<String, @Nullable Object>();
        for (int index = 0; index < pairs.length; index += 2) {
            object.put(String.valueOf(pairs[index]), pairs[index + 1]);
        }
        return object;
    }

    public static String of(Object value) {
        return new GsonBuilder().serializeNulls().disableHtmlEscaping().create().toJson(value) + "\n";
    }
}
