package dev.wireup.tree.noise;

import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.security.GeneralSecurityException;
import java.security.InvalidKeyException;
import java.security.KeyFactory;
import java.security.MessageDigest;
import java.security.spec.NamedParameterSpec;
import java.security.spec.XECPrivateKeySpec;
import java.security.spec.XECPublicKeySpec;
import java.util.Arrays;
import java.util.Optional;
import javax.crypto.AEADBadTagException;
import javax.crypto.Cipher;
import javax.crypto.KeyAgreement;
import javax.crypto.Mac;
import javax.crypto.spec.IvParameterSpec;
import javax.crypto.spec.SecretKeySpec;

/** The primitives that every JDK has. */
final class JdkPrimitives implements Primitives {
    private static final byte[] BASE_POINT = Arrays.copyOf(new byte[] {9}, KEY_BYTES);
    private static final int NONCE_BYTES = 12;

    @Override
    public byte[] hash(byte[] data) {
        try {
            return MessageDigest.getInstance("SHA-256").digest(data);
        } catch (GeneralSecurityException e) {
            throw missing(e);
        }
    }

    @Override
    public byte[] hmac(byte[] key, byte[] data) {
        try {
            Mac mac = Mac.getInstance("HmacSHA256");
            mac.init(new SecretKeySpec(key, mac.getAlgorithm()));
            return mac.doFinal(data);
        } catch (GeneralSecurityException e) {
            throw missing(e);
        }
    }

    @Override
    public byte[] publicKeyOf(byte[] privateKey) {
        return agree(privateKey, BASE_POINT).orElseThrow();
    }

    @Override
    public Optional<byte[]> agree(byte[] privateKey, byte[] publicKey) {
        // RFC 7748 writes the number with its lowest byte first, and ignores its highest bit.
        byte[] bigEndian = new byte[KEY_BYTES];
        for (int i = 0; i < KEY_BYTES; i++) {
            bigEndian[i] = publicKey[KEY_BYTES - 1 - i];
        }
        bigEndian[0] &= Byte.MAX_VALUE;
        try {
            KeyFactory keys = KeyFactory.getInstance("X25519");
            KeyAgreement agreement = KeyAgreement.getInstance("X25519");
            agreement.init(keys.generatePrivate(new XECPrivateKeySpec(NamedParameterSpec.X25519, privateKey)));
            agreement.doPhase(
                    keys.generatePublic(new XECPublicKeySpec(NamedParameterSpec.X25519, new BigInteger(bigEndian))),
                    true);
            return Optional.of(agreement.generateSecret());
        } catch (InvalidKeyException e) {
            return Optional.empty();
        } catch (GeneralSecurityException e) {
            throw missing(e);
        }
    }

    @Override
    public void seal(byte[] key, long nonce, byte[] associated, ByteBuffer buffer, int from, int count) {
        try {
            apply(cipher(Cipher.ENCRYPT_MODE, key, nonce, associated), buffer, from, count);
        } catch (GeneralSecurityException e) {
            throw missing(e);
        }
    }

    @Override
    public boolean open(byte[] key, long nonce, byte[] associated, ByteBuffer buffer, int from, int count) {
        try {
            apply(cipher(Cipher.DECRYPT_MODE, key, nonce, associated), buffer, from, count + TAG_BYTES);
            return true;
        } catch (AEADBadTagException e) {
            return false;
        } catch (GeneralSecurityException e) {
            throw missing(e);
        }
    }

    private static Cipher cipher(int mode, byte[] key, long nonce, byte[] associated) throws GeneralSecurityException {
        byte[] padded = ByteBuffer.allocate(NONCE_BYTES)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putLong(NONCE_BYTES - Long.BYTES, nonce)
                .array();
        Cipher cipher = Cipher.getInstance("ChaCha20-Poly1305");
        cipher.init(mode, new SecretKeySpec(key, "ChaCha20"), new IvParameterSpec(padded));
        cipher.updateAAD(associated);
        return cipher;
    }

    private static void apply(Cipher cipher, ByteBuffer buffer, int from, int count) throws GeneralSecurityException {
        byte[] input = new byte[count];
        buffer.get(from, input);
        buffer.put(from, cipher.doFinal(input));
    }

    private static IllegalStateException missing(GeneralSecurityException cause) {
        return new IllegalStateException("this Java cannot protect the links: " + cause.getMessage(), cause);
    }
}
