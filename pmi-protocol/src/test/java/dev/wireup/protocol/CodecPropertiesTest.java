package dev.wireup.protocol;

import static dev.wireup.protocol.RequestDecoderTest.decode;
import static dev.wireup.protocol.RequestDecoderTest.framed;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class CodecPropertiesTest {
    private static final String AWKWARD = " =;;\\\r\t\0\u00ff\u0080abc";

    static IntStream seeds() {
        return IntStream.range(0, 20);
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void requestsComeBackWhereverTheirBytesAreCut(int seed) throws FramingException {
        var random = new Random(seed);
        var wire = new StringBuilder();
        var sent = new ArrayList<Request>();
        for (int session = 0; session < 20; session++) {
            int version = 1 + random.nextInt(2);
            wire.append("cmd=init pmi_version=" + version + " pmi_subversion=0\n");
            sent.add(new Request.Init(version, 0));
            for (int put = 0; put < 10; put++) {
                String value = text(random, version == 1 ? AWKWARD : AWKWARD + "\n", random.nextInt(900));
                wire.append(
                        version == 1
                                ? "cmd=put kvsname=j key=k" + put + " value=" + value + "\n"
                                : framed("cmd=kvs-put;key=k" + put + ";value=" + value.replace(";", ";;") + ";"));
                sent.add(new Request.Put(version == 1 ? "j" : "", "k" + put, value));
            }
        }
        assertThat(decode(cut(random, wire.toString())))
                .extracting(Call::request)
                .isEqualTo(sent);
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void anyWellFramedRequestGetsAWellFramedReply(int seed) throws FramingException {
        var random = new Random(seed);
        List<String> words = List.of(("put get barrier_in abort init initack ring kvs-put kvs-get name-publish fullinit"
                        + " key= value= group= thrid= service= port= wait= ring-count= 1 -1 WORLD : , = ; ;;")
                .split(" "));
        for (int round = 0; round < 500; round++) {
            var body = new StringBuilder("cmd=");
            for (int word = random.nextInt(12); word > 0; word--) {
                body.append(words.get(random.nextInt(words.size()))).append(text(random, " ;", random.nextInt(2)));
            }
            List<Call> calls =
                    decode("cmd=init pmi_version=2 pmi_subversion=0\n", framed(body.toString()), body + "\n");

            String framedReply = new String(calls.get(1).encode(new Reply.Refused("no")), ISO_8859_1);
            assertThat(Integer.parseInt(framedReply.substring(0, 6).strip())).isEqualTo(framedReply.length() - 6);
            assertThat(framedReply.substring(6)).matches("cmd=[\\w-]+-response;(thrid=.*;)?rc=1;errmsg=no;");
            assertThat(new String(calls.get(2).encode(new Reply.Refused("no")), ISO_8859_1))
                    .matches("cmd=[\\w-]+ rc=1 msg=no\n");
        }
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void aPmi2ValueReadsBackFromItsReply(int seed) throws FramingException {
        var random = new Random(seed);
        String value = text(random, AWKWARD + "\n", random.nextInt(2000));
        byte[] reply = new Call(Request.Simple.FINALIZE, 2, "kvs-get", null).encode(new Reply.Value(value));
        String fields = new String(reply, ISO_8859_1).split("found=TRUE;", 2)[1];

        List<Call> calls = decode("cmd=init pmi_version=2 pmi_subversion=0\n", framed("cmd=kvs-put;key=k;" + fields));

        assertThat(calls.get(1).request()).isEqualTo(new Request.Put("", "k", value));
    }

    private static String text(Random random, String alphabet, int length) {
        var text = new StringBuilder();
        random.ints(length, 0, alphabet.length()).forEach(index -> text.append(alphabet.charAt(index)));
        return text.toString();
    }

    private static String[] cut(Random random, String wire) {
        var pieces = new ArrayList<String>();
        for (int start = 0, end; start < wire.length(); start = end) {
            end = Math.min(wire.length(), start + 1 + random.nextInt(random.nextBoolean() ? 4 : 3000));
            pieces.add(wire.substring(start, end));
        }
        return pieces.toArray(String[]::new);
    }
}
