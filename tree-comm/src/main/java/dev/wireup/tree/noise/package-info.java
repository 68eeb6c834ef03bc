/** The Noise protocol's NNpsk0 handshake and its ciphers, on the primitives of OpenSSL or the JDK. */
@NullMarked
package dev.wireup.tree.noise;

import org.jspecify.annotations.NullMarked;
