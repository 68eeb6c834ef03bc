package dev.wireup.tree.noise;

import com.kenai.jffi.CallContext;
import com.kenai.jffi.CallingConvention;
import com.kenai.jffi.HeapInvocationBuffer;
import com.kenai.jffi.Invoker;
import com.kenai.jffi.Library;
import com.kenai.jffi.MemoryIO;
import com.kenai.jffi.Type;
import dev.wireup.tree.io.Jffi;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** The primitives of the system's libcrypto, through the calls that OpenSSL 1.1.1 and 3 have in common. */
final class OpenSslPrimitives implements Primitives {
    private static final long NO_LOAD_CONFIG = 0x80;
    private static final long NO_ATEXIT = 0x80000;
    private static final int X25519 = 1034;
    private static final int GET_TAG = 0x10;
    private static final int SET_TAG = 0x11;

    // The places in a workspace's memory.
    private static final int KEY = 0;
    private static final int NONCE = KEY + KEY_BYTES + Integer.BYTES;
    private static final int COUNTER = NONCE + Integer.BYTES;
    private static final int LENGTH = COUNTER + Long.BYTES;
    private static final int RESULT = LENGTH + Long.BYTES;
    private static final int WORKSPACE_BYTES = RESULT + KEY_BYTES;

    private final CallContext sixWords = signature(6);
    private final Invoker invoker = Invoker.getInstance();
    private final MemoryIO memory = MemoryIO.getInstance();
    /** jffi closes a library that is collected. */
    private final Library library;

    private final long cipherInit;
    private final long cipherUpdate;
    private final long cipherFinal;
    private final long cipherControl;
    private final long sha256;
    /** Never freed: there are only as many as threads have been at work at once. */
    private final Deque<Workspace> idle = new ArrayDeque<>();

    /** The addresses of a cipher's state, and of memory for a call's small arguments. */
    private record Workspace(long cipher, long memory) {}

    private OpenSslPrimitives(Library library) {
        this.library = library;
        cipherInit = function("EVP_CipherInit_ex");
        cipherUpdate = function("EVP_CipherUpdate");
        cipherFinal = function("EVP_CipherFinal_ex");
        cipherControl = function("EVP_CIPHER_CTX_ctrl");
        check(call("OPENSSL_init_crypto", NO_LOAD_CONFIG | NO_ATEXIT));
        sha256 = call("EVP_sha256");
        byte[] trial = hmac(hash(new byte[1]), new byte[1]);
        if (agree(trial, publicKeyOf(trial)).isEmpty()) {
            throw new IllegalStateException("libcrypto refuses X25519");
        }
    }

    /** The first of these libraries that is there and has all the primitives, or null. A build for FIPS may not. */
    static @Nullable Primitives load(String... names) {
        // Before any other use of jffi, which would load it the slow way.
        Objects.requireNonNull(Jffi.LIBC);
        Primitives found = null;
        for (int i = 0; i < names.length && found == null; i++) {
            Library library = Library.openLibrary(names[i], Library.LAZY | Library.LOCAL);
            try {
                found = library == null ? null : new OpenSslPrimitives(library);
            } catch (IllegalStateException e) {
                LoggerFactory.getLogger(OpenSslPrimitives.class).debug("Passing over {}: {}", names[i], e.getMessage());
            }
        }
        return found;
    }

    @Override
    public byte[] hash(byte[] data) {
        Workspace space = take();
        long input = copyOf(data);
        try {
            check(call("EVP_Digest", input, data.length, space.memory + RESULT, 0, sha256));
            return resultIn(space);
        } finally {
            memory.freeMemory(input);
            give(space);
        }
    }

    @Override
    public byte[] hmac(byte[] key, byte[] data) {
        Workspace space = take(key);
        long input = copyOf(data);
        try {
            long[] words = {sha256, space.memory + KEY, KEY_BYTES, input, data.length, space.memory + RESULT, 0};
            CallContext sevenWords = signature(words.length);
            var arguments = new HeapInvocationBuffer(sevenWords);
            for (long word : words) {
                arguments.putAddress(word);
            }
            made(invoker.invokeAddress(sevenWords, function("HMAC"), arguments));
            return resultIn(space);
        } finally {
            memory.freeMemory(input);
            give(space);
        }
    }

    @Override
    public byte[] publicKeyOf(byte[] privateKey) {
        Workspace space = take(privateKey);
        long own = made(call("EVP_PKEY_new_raw_private_key", X25519, 0, space.memory + KEY, KEY_BYTES));
        try {
            memory.putLong(space.memory + LENGTH, KEY_BYTES);
            check(call("EVP_PKEY_get_raw_public_key", own, space.memory + RESULT, space.memory + LENGTH));
            return resultIn(space);
        } finally {
            call("EVP_PKEY_free", own);
            give(space);
        }
    }

    @Override
    public Optional<byte[]> agree(byte[] privateKey, byte[] publicKey) {
        Workspace space = take(privateKey);
        long own = made(call("EVP_PKEY_new_raw_private_key", X25519, 0, space.memory + KEY, KEY_BYTES));
        memory.putByteArray(space.memory + KEY, publicKey, 0, KEY_BYTES);
        long other = made(call("EVP_PKEY_new_raw_public_key", X25519, 0, space.memory + KEY, KEY_BYTES));
        long agreement = made(call("EVP_PKEY_CTX_new", own));
        try {
            memory.putLong(space.memory + LENGTH, KEY_BYTES);
            check(call("EVP_PKEY_derive_init", agreement));
            boolean agreed = (int) call("EVP_PKEY_derive_set_peer", agreement, other) == 1
                    && (int) call("EVP_PKEY_derive", agreement, space.memory + RESULT, space.memory + LENGTH) == 1;
            return agreed ? Optional.of(resultIn(space)) : Optional.empty();
        } finally {
            call("EVP_PKEY_CTX_free", agreement);
            call("EVP_PKEY_free", other);
            call("EVP_PKEY_free", own);
            give(space);
        }
    }

    @Override
    public void seal(byte[] key, long nonce, byte[] associated, ByteBuffer buffer, int from, int count) {
        try {
            check(apply(true, key, nonce, associated, addressIn(buffer, from, count), count) ? 1 : 0);
        } finally {
            Reference.reachabilityFence(buffer);
        }
    }

    @Override
    public boolean open(byte[] key, long nonce, byte[] associated, ByteBuffer buffer, int from, int count) {
        try {
            return apply(false, key, nonce, associated, addressIn(buffer, from, count), count);
        } finally {
            Reference.reachabilityFence(buffer);
        }
    }

    private boolean apply(boolean sealing, byte[] key, long nonce, byte[] associated, long text, int count) {
        Workspace space = take(key);
        long cipher = space.cipher;
        long length = space.memory + LENGTH;
        boolean littleEndian = ByteOrder.nativeOrder() == ByteOrder.LITTLE_ENDIAN;
        memory.putLong(space.memory + COUNTER, littleEndian ? nonce : Long.reverseBytes(nonce));
        check(invoker.invokeN6(
                sixWords, cipherInit, cipher, 0, 0, space.memory + KEY, space.memory + NONCE, sealing ? 1 : 0));
        if (associated.length > 0) {
            memory.putByteArray(space.memory + RESULT, associated, 0, KEY_BYTES);
            check(invoker.invokeN6(sixWords, cipherUpdate, cipher, 0, length, space.memory + RESULT, KEY_BYTES, 0));
        }
        check(invoker.invokeN6(sixWords, cipherUpdate, cipher, text, length, text, count, 0));
        if (!sealing) {
            check(invoker.invokeN6(sixWords, cipherControl, cipher, SET_TAG, TAG_BYTES, text + count, 0, 0));
        }
        boolean done = (int) invoker.invokeN6(sixWords, cipherFinal, cipher, text + count, length, 0, 0, 0) == 1;
        if (sealing) {
            check(invoker.invokeN6(sixWords, cipherControl, cipher, GET_TAG, TAG_BYTES, text + count, 0, 0));
        }
        give(space);
        return done;
    }

    private long addressIn(ByteBuffer direct, int from, int count) {
        Objects.checkFromIndexSize(from, count, direct.limit() - TAG_BYTES);
        return made(memory.getDirectBufferAddress(direct)) + from;
    }

    private Workspace take(byte[] key) {
        Workspace space = take();
        memory.putByteArray(space.memory + KEY, key, 0, KEY_BYTES);
        return space;
    }

    private synchronized Workspace take() {
        Workspace space = idle.pollLast();
        if (space == null) {
            space = new Workspace(made(call("EVP_CIPHER_CTX_new")), made(memory.allocateMemory(WORKSPACE_BYTES, true)));
            check(call("EVP_CipherInit_ex", space.cipher, made(call("EVP_chacha20_poly1305"))));
        }
        return space;
    }

    private synchronized void give(Workspace space) {
        idle.addLast(space);
    }

    private long copyOf(byte[] data) {
        long address = made(memory.allocateMemory(data.length + 1L, false));
        memory.putByteArray(address, data, 0, data.length);
        return address;
    }

    private byte[] resultIn(Workspace space) {
        byte[] result = new byte[KEY_BYTES];
        memory.getByteArray(space.memory + RESULT, result, 0, KEY_BYTES);
        return result;
    }

    /** On 64-bit Linux, integers and pointers travel alike, and a function ignores spare arguments. */
    private long call(String name, long... arguments) {
        long[] words = Arrays.copyOf(arguments, sixWords.getParameterCount());
        return invoker.invokeN6(sixWords, function(name), words[0], words[1], words[2], words[3], words[4], words[5]);
    }

    private long function(String name) {
        return made(library.getSymbolAddress(name));
    }

    private static CallContext signature(int words) {
        Type[] types = new Type[words];
        Arrays.fill(types, Type.POINTER);
        return CallContext.getCallContext(Type.POINTER, types, CallingConvention.DEFAULT, false);
    }

    private static long made(long address) {
        check(address == 0 ? 0 : 1);
        return address;
    }

    private static void check(long status) {
        if ((int) status != 1) {
            throw new IllegalStateException("a call to libcrypto has failed");
        }
    }
}
