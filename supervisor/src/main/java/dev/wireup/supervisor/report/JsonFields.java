package dev.wireup.supervisor.report;

import com.google.gson.GsonBuilder;
import java.util.LinkedHashMap;
import org.jspecify.annotations.Nullable;

/** A JSON object, whose fields keep their order. The library is loaded only by a job that writes one. */
public final class JsonFields extends LinkedHashMap<String, @Nullable Object> {
    /** The value is a number, a string, another object, or a list of those. */
    public JsonFields with(String name, @Nullable Object value) {
        put(name, value);
        return this;
    }

    /** As one line. */
    public String toJson() {
        return new GsonBuilder().serializeNulls().disableHtmlEscaping().create().toJson(this) + "\n";
    }
}
