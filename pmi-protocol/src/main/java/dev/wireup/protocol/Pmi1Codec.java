package dev.wireup.protocol;

import org.jspecify.annotations.Nullable;

/** PMI-1's words: {@code cmd=NAME key=value ...}, with no escaping. */
final class Pmi1Codec {
    private Pmi1Codec() {}

    /** Reads one line, without its end. */
    static Call parseLine(byte[] bytes, int from, int to) {
        Fields fields = split(bytes, from, to);
        String command = fields.orElse("cmd", "");
        try {
            return new Call(request(command, fields), 1, command, null);
        } catch (InvalidField e) {
            return new Call(e.toRequest(), 1, Fields.echo(command), null);
        }
    }

    /** Reads one {@code mcmd} block. A spawn has a block per program, and only the last is answered. */
    static @Nullable Call parseBlock(byte[] bytes, int from, int to, SpawnParser spawn) {
        var fields = new Fields(bytes);
        for (int start = from, end; start < to; start = end + 1) {
            end = ByteStrings.indexOf(bytes, '\n', start, to);
            int equals = ByteStrings.indexOf(bytes, '=', start, end);
            if (equals < end) {
                fields.add(start, equals, end);
            }
        }
        if (!fields.orElse("mcmd", "").equals("spawn")) {
            return new Call(new Request.Unservable("unknown_command"), 1, "unknown", null);
        }
        fields.forEach(spawn::add);
        boolean moreToCome = fields.numberOr("spawnssofar", Integer.MAX_VALUE) < fields.numberOr("totspawns", 0);
        return moreToCome ? null : new Call(spawn.toRequest(), 1, "spawn", null);
    }

    private static Fields split(byte[] bytes, int from, int to) {
        var fields = new Fields(bytes);
        int start = from;
        for (int at = from; at < to; at++) {
            if (bytes[at] == '=') {
                int end = endOfValue(bytes, start, at, to);
                fields.add(start, at, end);
                at = end;
                start = end + 1;
            } else if (bytes[at] == ' ') {
                start = at + 1;
            }
        }
        return fields;
    }

    /** Open MPI's values, abort messages and service names hold spaces. */
    private static int endOfValue(byte[] bytes, int start, int equals, int to) {
        int space = ByteStrings.indexOf(bytes, ' ', equals, to);
        // The second test spares cmd, key and kvsname a string.
        if (space == to || bytes[start] == 'k' || bytes[start] == 'c') {
            return space;
        }
        return switch (ByteStrings.of(bytes, start, equals)) {
            case "value", "message", "port" -> to;
            case "service" -> {
                int port = ByteStrings.of(bytes, equals, to).indexOf(" port=");
                yield port < 0 ? to : equals + port;
            }
            default -> space;
        };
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
            default -> throw new InvalidField("unknown_command");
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
        if (reply instanceof Reply.Value found && command.equals("get") && isPlain(found)) {
            // Nearly all of a large job's replies, so copied as seldom as can be.
            return "cmd=get_result rc=0 value=".concat(found.value()).concat("\n");
        }
        return "cmd=" + replyName(command) + body(command, reply) + "\n";
    }

    private static boolean isPlain(Reply.Value found) {
        return !found.holdsNewline() && !found.value().isEmpty();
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
        if (reply instanceof Reply.Value found && !command.equals("spawn")) {
            return value(command, found);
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

    private static String value(String command, Reply.Value found) {
        if (found.holdsNewline()) {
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
        return found.value().isEmpty() ? " rc=0" : " rc=0 " + field + "=" + found.value();
    }
}
