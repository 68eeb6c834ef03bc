package dev.wireup.protocol;

import org.jspecify.annotations.Nullable;

/** PMI-1's words: {@code cmd=NAME key=value ...}, with no escaping. */
final class Pmi1Codec {
    private Pmi1Codec() {}

    /** Reads one line, without its end. */
    static Call parseLine(String line) {
        Fields fields = split(line);
        String command = fields.command();
        try {
            return new Call(request(command, fields), 1, command, null);
        } catch (InvalidField e) {
            return new Call(e.toRequest(), 1, command, null);
        }
    }

    /** Reads one {@code mcmd} block. A spawn has a block per program, and only the last is answered. */
    static @Nullable Call parseBlock(String block) {
        var fields = new Fields();
        for (String line : block.split("\n", -1)) {
            int equals = line.indexOf('=');
            if (equals > 0) {
                fields.add(line.substring(0, equals), line.substring(equals + 1));
            }
        }
        if (!fields.orElse("mcmd", "").equals("spawn")) {
            return new Call(new Request.Unservable("unknown_command"), 1, "unknown", null);
        }
        boolean moreToCome = fields.numberOr("spawnssofar", Integer.MAX_VALUE) < fields.numberOr("totspawns", 0);
        return moreToCome ? null : new Call(new Request.Unservable("spawn_not_supported"), 1, "spawn", null);
    }

    private static Fields split(String line) {
        var fields = new Fields();
        int start = 0;
        int equals;
        while ((equals = line.indexOf('=', start)) >= 0) {
            String name = line.substring(Math.max(start, line.lastIndexOf(' ', equals) + 1), equals);
            int end = switch (name) {
                // Open MPI's values, abort messages and service names hold spaces.
                case "value", "message", "port" -> -1;
                case "service" -> line.indexOf(" port=", equals);
                default -> line.indexOf(' ', equals);
            };
            start = end < 0 ? line.length() : end;
            fields.add(name, line.substring(equals + 1, start));
        }
        return fields;
    }

    private static Request request(String command, Fields fields) throws InvalidField {
        return switch (command) {
            case "wireup_attach" -> attach(fields);
            case "initack" -> new Request.InitAck(fields.number("pmiid"));
            case "init" -> new Request.Init(fields.numberOr("pmi_version", -1), fields.numberOr("pmi_subversion", -1));
            case "get_maxes" -> Request.Simple.GET_MAXES;
            case "get_appnum" -> Request.Simple.GET_APPNUM;
            case "get_my_kvsname" -> Request.Simple.GET_KVS_NAME;
            case "get_universe_size" -> Request.Simple.GET_UNIVERSE_SIZE;
            case "put" -> new Request.Put(kvsName(fields), fields.key(), fields.value("value"));
            case "get" -> new Request.Get(kvsName(fields), fields.key());
            case "barrier_in" -> fence(fields.find("group"));
            case "publish_name" -> new Request.Publish(service(fields), fields.nonEmpty("port", Limits.VALUE_BYTES));
            case "lookup_name" -> new Request.Lookup(service(fields));
            case "unpublish_name" -> new Request.Unpublish(service(fields));
            case "abort" -> new Request.Abort(fields.numberOr("exitcode", 1), fields.orElse("message", ""));
            case "finalize" -> Request.Simple.FINALIZE;
            default -> new Request.Unservable("unknown_command");
        };
    }

    private static Request attach(Fields fields) throws InvalidField {
        if (fields.number("version") != 1) {
            throw new InvalidField("unsupported_version");
        }
        return new Request.Attach(fields.number("rank"));
    }

    private static Request fence(@Nullable String group) throws InvalidField {
        return new Request.Fence(group == null ? null : Group.parse(group));
    }

    private static String kvsName(Fields fields) throws InvalidField {
        return fields.nonEmpty("kvsname", Limits.KVS_NAME_BYTES);
    }

    private static String service(Fields fields) throws InvalidField {
        return fields.nonEmpty("service", Limits.SERVICE_NAME_BYTES);
    }

    static String format(String command, Reply reply) {
        return "cmd=" + replyName(command) + body(command, reply) + "\n";
    }

    private static String replyName(String command) {
        return switch (command) {
            case "get" -> "get_result";
            case "initack" -> "initack";
            case "init" -> "response_to_init";
            case "get_maxes" -> "maxes";
            case "get_appnum" -> "appnum";
            case "get_my_kvsname" -> "my_kvsname";
            case "get_universe_size" -> "universe_size";
            case "barrier_in" -> "barrier_out";
            case "publish_name" -> "publish_result";
            case "lookup_name" -> "lookup_result";
            case "unpublish_name" -> "unpublish_result";
            case "finalize" -> "finalize_ack";
            default -> command + "_result";
        };
    }

    private static String body(String command, Reply reply) {
        if (reply instanceof Reply.Value found) {
            return value(command, found.value());
        } else if (reply instanceof Reply.Released released) {
            return " rc=0 tag=" + released.tag();
        } else if (reply instanceof Reply.Refused refused) {
            return " rc=1 msg=" + refused.reason();
        } else if (reply instanceof Reply.Version version) {
            return (version.accepted() ? " rc=0" : " rc=-1 msg=unsupported_version") + " pmi_version="
                    + version.version() + " pmi_subversion=" + version.subversion();
        } else if (reply instanceof Reply.Identity identity) {
            return " rc=0\ncmd=set size=" + identity.size() + "\ncmd=set rank=" + identity.rank() + "\ncmd=set debug=0";
        } else if (reply == Reply.Simple.MAXES) {
            return " rc=0 kvsname_max=" + Limits.KVS_NAME_BYTES + " keylen_max=" + Limits.KEY_BYTES + " vallen_max="
                    + Limits.VALUE_BYTES;
        }
        return reply == Reply.Simple.MISSING ? " rc=-1 msg=key_not_found" : " rc=0";
    }

    private static String value(String command, String value) {
        if (value.indexOf('\n') >= 0) {
            // A PMI-2 rank can put a line end, which PMI-1 has no way to carry.
            return " rc=1 msg=value_holds_a_newline";
        }
        String field = switch (command) {
            case "get_appnum" -> "appnum";
            case "get_my_kvsname" -> "kvsname";
            case "get_universe_size" -> "size";
            case "lookup_name" -> "port";
            default -> "value";
        };
        // MPICH 5 cannot parse an empty field.
        return value.isEmpty() ? " rc=0" : " rc=0 " + field + "=" + value;
    }
}
