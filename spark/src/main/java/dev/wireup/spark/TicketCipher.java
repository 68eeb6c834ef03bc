package dev.wireup.spark;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.wireup.tree.link.Entropy;
import java.io.Serializable;
import java.security.GeneralSecurityException;
import java.util.HexFormat;
import javax.crypto.Cipher;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.SecretKeySpec;

/**
 * Encrypts the ticket for its way through the driver. Spark logs a message that it cannot deliver, but never a task's
 * closure, in which this key travels.
 */
final class TicketCipher implements Serializable {
    private static final long serialVersionUID = 1;
    private static final int KEY_BYTES = 32;
    private static final int NONCE_BYTES = 12;
    private static final int TAG_BITS = 128;

    private final byte[] key = Entropy.bytes(KEY_BYTES);

    String close(String text) {
        byte[] nonce = Entropy.bytes(NONCE_BYTES);
        return HexFormat.of().formatHex(nonce)
                + HexFormat.of().formatHex(apply(Cipher.ENCRYPT_MODE, nonce, text.getBytes(UTF_8)));
    }

    String open(String sealed) {
        byte[] nonce = HexFormat.of().parseHex(sealed, 0, 2 * NONCE_BYTES);
        byte[] body = HexFormat.of().parseHex(sealed, 2 * NONCE_BYTES, sealed.length());
        return new String(apply(Cipher.DECRYPT_MODE, nonce, body), UTF_8);
    }

    private byte[] apply(int mode, byte[] nonce, byte[] input) {
        try {
            Cipher cipher = Cipher.getInstance("AES/GCM/NoPadding");
            cipher.init(mode, new SecretKeySpec(key, "AES"), new GCMParameterSpec(TAG_BITS, nonce));
            return cipher.doFinal(input);
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("cannot seal or open the step's ticket", e);
        }
    }
}
