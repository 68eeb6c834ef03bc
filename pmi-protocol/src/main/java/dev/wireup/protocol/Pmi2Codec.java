package dev.wireup.protocol;

import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** PMI-2's words: {@code cmd=NAME;key=value;...;}, with {@code ;;} for a semicolon in a value. */
final class Pmi2Codec {
    static final int PREFIX_BYTES = 6;

    private static final Pattern MPI_ABORT_CODE = Pattern.compile("MPI_Abort\\([^,()]{0,80}, (-?\\d{1,9})\\)");

    private Pmi2Codec() {}

    /** Reads one body, without its length prefix. */
    static Call parse(byte[] bytes, int from, int to) {
        Fields fields = split(bytes, from, to);
        String command = fields.orElse("cmd", "");
        String thread = fields.find("thrid");
        if (thread != null && thread.length() > Limits.KEY_BYTES) {
            return new Call(new Request.Unservable("thrid_too_long"), 2, Fields.echo(command), null);
        }
        try {
            return new Call(request(command, fields), 2, command, thread);
        } catch (InvalidField e) {
            return new Call(e.toRequest(), 2, Fields.echo(command), thread);
        }
    }

    private static Fields split(byte[] bytes, int from, int to) {
        byte[] plain = new byte[to - from + 1];
        var fields = new Fields(plain);
        int length = 0;
        for (int at = from; at < to; at++) {
            int start = length;
            while (at < to && (bytes[at] != ';' || (at + 1 < to && bytes[at + 1] == ';'))) {
                plain[length++] = bytes[at];
                at += bytes[at] == ';' ? 2 : 1;
            }
            int equals = ByteStrings.indexOf(plain, '=', start, length);
            if (equals < length) {
                fields.add(start, equals, length);
            } else {
                // MVAPICH does not escape, so a piece with no name is the rest of the value before it.
                fields.extend(length);
            }
            plain[length++] = ';';
        }
        return fields;
    }

    private static Request request(String command, Fields fields) throws InvalidField {
        return switch (command) {
            // The PMI_ID arrives as pmirank from MVAPICH and as srcid from libpmi2.
            case "fullinit" ->
                new Request.FullInit(List.of(fields.numberOr("pmirank", -1), fields.numberOr("srcid", -1)));
            case "job-getid" -> Request.Simple.GET_KVS_NAME;
            case "kvs-put" -> new Request.Put("", fields.key(), fields.value("value"));
            case "kvs-fence" -> new Request.Fence(null);
            case "kvs-get" -> new Request.Get(fields.orElse("jobid", ""), fields.key());
            case "info-getjobattr" -> new Request.GetJobAttribute(fields.key());
            case "info-putnodeattr" -> new Request.PutNodeAttribute(fields.key(), fields.value("value"));
            case "info-getnodeattr" ->
                new Request.GetNodeAttribute(fields.key(), waits(fields), fields.find("thrid") != null);
            case "name-publish" -> new Request.Publish(service(fields), fields.nonEmpty("port", Limits.VALUE_BYTES));
            case "name-lookup" -> new Request.Lookup(service(fields));
            case "name-unpublish" -> new Request.Unpublish(service(fields));
            case "ring" -> ring(fields);
            case "abort" -> abort(fields);
            case "finalize" -> Request.Simple.FINALIZE;
            case "spawn" -> spawn(fields);
            case "job-connect" -> new Request.Connect(fields.nonEmpty("jobid", Limits.KVS_NAME_BYTES));
            case "job-disconnect" -> Request.Simple.DISCONNECT;
            default -> throw new InvalidField("unknown_command");
        };
    }

    private static Request spawn(Fields fields) {
        var spawn = new SpawnParser();
        fields.forEach(spawn::add);
        return spawn.toRequest();
    }

    private static String service(Fields fields) throws InvalidField {
        return fields.nonEmpty("name", Limits.SERVICE_NAME_BYTES);
    }

    private static boolean waits(Fields fields) throws InvalidField {
        return switch (fields.orElse("wait", "FALSE").toUpperCase(Locale.ROOT)) {
            case "TRUE" -> true;
            case "FALSE" -> false;
            default -> throw new InvalidField("invalid_wait");
        };
    }

    private static Request ring(Fields fields) throws InvalidField {
        if (fields.number("ring-count") != 1) {
            throw new InvalidField("invalid_ring-count");
        }
        return new Request.Ring(fields.value("ring-left"), fields.value("ring-right"));
    }

    private static Request abort(Fields fields) {
        String message = fields.orElse("msg", fields.orElse("message", ""));
        int code = fields.numberOr("exitcode", -1);
        if (code == -1) {
            // libpmi2 sends no code and MVAPICH always -1, but MPI_Abort spells the user's code out in its message.
            Matcher spelled = MPI_ABORT_CODE.matcher(message);
            code = spelled.find() ? Integer.parseInt(spelled.group(1)) : fields.numberOr("exitcode", 1);
        }
        return new Request.Abort(code, message);
    }

    static String format(String command, @Nullable String thread, Reply reply) {
        String body = "cmd=" + command + "-response;" + (thread == null ? "" : field("thrid", thread))
                + fields(command, reply);
        String length = Integer.toString(body.length());
        return " ".repeat(PREFIX_BYTES - length.length()) + length + body;
    }

    private static String fields(String command, Reply reply) {
        if (reply instanceof Reply.Value found) {
            return switch (command) {
                case "job-getid", "spawn" -> "rc=0;" + field("jobid", found.value());
                // libpmi2 reads value, and MPICH's client reads port.
                case "name-lookup" -> "rc=0;" + field("value", found.value()) + field("port", found.value());
                default -> "rc=0;found=TRUE;" + field("value", found.value());
            };
        } else if (reply instanceof Reply.Refused refused) {
            return "rc=1;" + field("errmsg", refused.reason());
        } else if (reply instanceof Reply.Identity identity) {
            return "rc=0;pmi-version=2;pmi-subversion=0;rank=" + identity.rank() + ";size=" + identity.size()
                    + ";appnum=" + identity.appnum() + ";"
                    + (identity.parent().isEmpty() ? "" : field("spawner-jobid", identity.parent()))
                    + "debugged=FALSE;pmiverbose=FALSE;";
        } else if (command.equals("job-connect")) {
            return "rc=0;kvscopy=FALSE;";
        } else if (reply instanceof Reply.Neighbours ring) {
            return "rc=0;ring-count=" + ring.position() + ";" + field("ring-left", ring.left())
                    + field("ring-right", ring.right());
        }
        // A nonzero rc for a missing key would make libpmi2's attribute calls fail.
        return reply == Reply.Simple.MISSING ? "rc=0;found=FALSE;" : "rc=0;";
    }

    private static String field(String name, String value) {
        return name + "=" + value.replace(";", ";;") + ";";
    }
}
