package dev.wireup.supervisor.spec;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.input.UserFiles;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.Map;

/**
 * The secret of {@code --secret-file}. Its text is the file's name, so that no message can show it.
 *
 * @param file as the user gave it
 * @param inVariable whether that is the name of a batch system's variable instead
 * @param key as the tree takes it
 */
public record SharedSecret(String file, boolean inVariable, String key) {
    private static final int MIN_BYTES = 16;
    private static final int MAX_MEBIBYTES = 1;

    /** Two copies that differ only in line ends, or in blanks around the text, are the same secret. */
    public static SharedSecret read(UserFiles files, String path) throws UsageException {
        String text = String.join("\n", files.lines(path, MAX_MEBIBYTES)).strip();
        return of(path, false, text);
    }

    public static SharedSecret inVariable(String name, Map<String, String> environment) throws UsageException {
        return of(name, true, environment.getOrDefault(name, ""));
    }

    private static SharedSecret of(String path, boolean inVariable, String text) throws UsageException {
        if (text.length() < MIN_BYTES) {
            throw new UsageException("the secret in " + UsageException.quoted(path) + " has " + text.length()
                    + " bytes, and needs " + MIN_BYTES + " or more");
        }
        try {
            byte[] both = (Version.withBuild() + "\n" + text).getBytes(ISO_8859_1);
            byte[] digest = MessageDigest.getInstance("SHA-256").digest(both);
            return new SharedSecret(path, inVariable, HexFormat.of().formatHex(digest));
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("every JDK has SHA-256", e);
        }
    }

    @Override
    public String toString() {
        return UsageException.quoted(file);
    }
}
