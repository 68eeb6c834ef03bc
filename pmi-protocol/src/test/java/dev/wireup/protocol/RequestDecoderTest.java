package dev.wireup.protocol;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RequestDecoderTest {
    private static final String INIT_2 = "cmd=init pmi_version=2 pmi_subversion=0\n";

    static List<Call> decode(String... pieces) throws FramingException {
        var decoder = new RequestDecoder();
        var calls = new ArrayList<Call>();
        for (String piece : pieces) {
            decoder.append(ByteBuffer.wrap(piece.getBytes(ISO_8859_1)));
            for (Call call = decoder.next(); call != null; call = decoder.next()) {
                calls.add(call);
            }
        }
        return calls;
    }

    static String framed(String body) {
        return String.format("%-6d%s", body.length(), body);
    }

    private static Request one(String line) throws FramingException {
        return decode(line + "\n").get(0).request();
    }

    private static Request two(String body) throws FramingException {
        return decode(INIT_2, framed(body)).get(1).request();
    }

    @Test
    void valuesMessagesAndServiceNamesKeepTheirSpacesAndEqualsSigns() throws FramingException {
        assertThat(one("cmd=put kvsname=j key=k value= a key=b=c "))
                .isEqualTo(new Request.Put("j", "k", " a key=b=c "));
        assertThat(one("cmd=abort exitcode=-1 message=no luck")).isEqualTo(new Request.Abort(-1, "no luck"));
        assertThat(one("cmd=publish_name service=my sea port=p#1")).isEqualTo(new Request.Publish("my sea", "p#1"));
        assertThat(one("cmd=lookup_name service=my sea")).isEqualTo(new Request.Lookup("my sea"));
        assertThat(one("cmd=get   kvsname=j  key=k ")).isEqualTo(new Request.Get("j", "k"));
    }

    @Test
    void semicolonsSurviveWhetherOrNotTheClientEscapesThem() throws FramingException {
        assertThat(two("cmd=kvs-put;key=k;value=a;;b=c;;;")).isEqualTo(new Request.Put("", "k", "a;b=c;"));
        assertThat(two("cmd=kvs-put;value=a;b;key=k;")).isEqualTo(new Request.Put("", "k", "a;b"));
    }

    @Test
    void aLengthPrefixMayBePaddedOnEitherSide() throws FramingException {
        assertThat(decode(INIT_2, "    14cmd=kvs-fence;", "14    cmd=kvs-fence;"))
                .extracting(Call::command)
                .containsExactly("init", "kvs-fence", "kvs-fence");
    }

    @Test
    void theUsersAbortCodeIsRecoveredFromAPmi2Message() throws FramingException {
        String message = "application called MPI_Abort(MPI_COMM_WORLD, 7) - process 0";
        assertThat(two("cmd=abort;exitcode=-1;message=" + message + ";")).isEqualTo(new Request.Abort(7, message));
        assertThat(two("cmd=abort;isworld=TRUE;msg=gave up;")).isEqualTo(new Request.Abort(1, "gave up"));
    }

    @Test
    void aSpawnMeansTheSameInBothVersions() throws FramingException {
        var spawn = new Request.Spawn(
                List.of(
                        new Request.Program(2, List.of("a b", "k=v;\\", ""), Map.of("wdir", "/d")),
                        new Request.Program(1, List.of("c"), Map.of())),
                Map.of("PORT", "p$1"));
        String body = "cmd=spawn;ncmds=2;preputcount=1;ppkey0=PORT;ppval0=p$1;subcmd=a b;maxprocs=2;argc=2;"
                + "argv0=k=v;;\\;argv1=;infokeycount=1;infokey0=wdir;infoval0=/d;subcmd=c;maxprocs=1;argc=0;";
        String blocks = "mcmd=spawn|nprocs=2|execname=a b|totspawns=2|spawnssofar=1|arg1=k=v;\\|arg2=|argcnt=2|"
                + "preput_num=1|preput_key_0=PORT|preput_val_0=p$1|info_num=1|info_key_0=wdir|info_val_0=/d|endcmd|"
                + "mcmd=spawn|nprocs=1|execname=c|totspawns=2|spawnssofar=2|argcnt=0|endcmd|";

        assertThat(decode(blocks.replace('|', '\n')
                        + "cmd=init pmi_version=2 pmi_subversion=0\n%-6d%s".formatted(body.length(), body)))
                .extracting(Call::request)
                .containsExactly(spawn, new Request.Init(2, 0), spawn);
    }

    @Test
    void aSpawnOfSeveralBlocksIsOneRequest() throws FramingException {
        String block = "mcmd=spawn\nnprocs=1\ntotspawns=2\nspawnssofar=%d\narg1=endcmd\narg2=\nendcmd\n";
        assertThat(decode(block.formatted(1))).isEmpty();
        assertThat(decode(block.formatted(1), block.formatted(2)))
                .extracting(Call::command)
                .containsExactly("spawn");
    }

    @Test
    void aValueOfTheLimitIsTakenAndALongerOneRefused() throws FramingException {
        String value = "v".repeat(Limits.VALUE_BYTES);
        assertThat(one("cmd=put kvsname=j key=k value=" + value)).isEqualTo(new Request.Put("j", "k", value));
        assertThat(one("cmd=put kvsname=j key=k value=v" + value))
                .isEqualTo(new Request.Unservable("value_longer_than_16384_bytes"));
    }

    @Test
    void aLineOfTheLimitIsReadAndALongerOneBreaksTheFraming() throws FramingException {
        String line = "cmd=" + "x".repeat(Limits.REQUEST_BYTES - 4);
        assertThat(decode(line, "\n")).hasSize(1);
        assertThatThrownBy(() -> decode(line, "x")).hasMessageContaining("limit of 262144 bytes");
        assertThatThrownBy(() -> decode(line + "x\n")).hasMessageContaining("limit of 262144 bytes");
        assertThatThrownBy(() -> decode("mcmd=spawn\n" + "a=b\n".repeat(70_000)))
                .hasMessageContaining("limit");
        assertThatThrownBy(() -> decode(INIT_2, "999999")).hasMessageContaining("limit");
    }

    @ParameterizedTest
    @ValueSource(strings = {"-12   ", "1 2   ", "      ", "x", "1e3"})
    void aBadLengthPrefixBreaksTheFramingAtOnce(String prefix) {
        assertThatThrownBy(() -> decode(INIT_2, prefix)).hasMessageContaining("is not a length prefix");
    }

    @Test
    void aPmi2FrameBeforeItsInitBreaksTheFraming() {
        assertThatThrownBy(() -> decode(framed("cmd=fullinit;"))).hasMessageContaining("PMI-1's framing");
    }
}
