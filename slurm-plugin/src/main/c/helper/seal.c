/* A node's last words on their way to the root, under ChaCha20-Poly1305 from the system's libcrypto. The text is the
 * hex of a random nonce, the encrypted line and the tag. The key is an HMAC of a label under the step's secret. */
#include "helper.h"

#include <dlfcn.h>
#include <sys/random.h>

enum { KEY_BYTES = 32, NONCE_BYTES = SEAL_NONCE_CHARS / 2, TAG_BYTES = 16, GET_TAG = 0x10, SET_TAG = 0x11 };
enum { NO_LOAD_CONFIG = 0x80, NO_ATEXIT = 0x80000 };
static const char LABEL[] = "wireup standby 1";

static int (*init)(void *, const void *, void *, const void *, const void *, int);
static int (*update)(void *, void *, int *, const void *, int);
static int (*finish)(void *, void *, int *);
static int (*control)(void *, int, int, void *);
static void *cipher;
static unsigned char key[KEY_BYTES];

int prepare_seals(void) {
    static int is_tried;
    if (is_tried++) return cipher != NULL;
    void *library = dlopen("libcrypto.so.3", RTLD_LAZY);
    const char *secret = strrchr(field("t"), '/');
    if (!secret || (!library && !(library = dlopen("libcrypto.so.1.1", RTLD_LAZY)))) return 0;
    int (*start)(unsigned long long, void *) = dlsym(library, "OPENSSL_init_crypto");
    void *(*hmac)(const void *, const void *, int, const void *, size_t, void *, void *) = dlsym(library, "HMAC");
    void *(*sha256)(void) = dlsym(library, "EVP_sha256"), *(*chacha)(void) = dlsym(library, "EVP_chacha20_poly1305");
    void *(*new_cipher)(void) = dlsym(library, "EVP_CIPHER_CTX_new"), *made;
    init = dlsym(library, "EVP_CipherInit_ex"), update = dlsym(library, "EVP_CipherUpdate");
    finish = dlsym(library, "EVP_CipherFinal_ex"), control = dlsym(library, "EVP_CIPHER_CTX_ctrl");
    /* A build for FIPS may lack this one. Every build has the others. */
    if (chacha && start(NO_LOAD_CONFIG | NO_ATEXIT, NULL) && (made = new_cipher()) &&
        hmac(sha256(), secret + 1, strlen(secret + 1), LABEL, strlen(LABEL), key, NULL) &&
        init(made, chacha(), NULL, NULL, NULL, 1) == 1)
        cipher = made;
    return cipher != NULL;
}

/* In place, on a nonce, so many bytes of text and a tag. */
static int apply(int is_sealing, unsigned char *message, int length) {
    unsigned char *body = message + NONCE_BYTES, *tag = body + length;
    int count;
    return prepare_seals() && init(cipher, NULL, NULL, key, message, is_sealing) == 1 &&
           update(cipher, body, &count, body, length) == 1 &&
           (is_sealing || control(cipher, SET_TAG, TAG_BYTES, tag) == 1) && finish(cipher, tag, &count) == 1 &&
           (!is_sealing || control(cipher, GET_TAG, TAG_BYTES, tag) == 1);
}

char *seal(const char *line) {
    size_t length = strlen(line), whole = NONCE_BYTES + length + TAG_BYTES;
    unsigned char *message = allocate(whole, 1);
    memcpy(message + NONCE_BYTES, line, length);
    int is_sealed = getrandom(message, NONCE_BYTES, 0) == NONCE_BYTES && apply(1, message, length);
    char *hex = is_sealed ? allocate(whole, 2) : NULL;
    for (size_t i = 0; hex && i < whole; i++) sprintf(hex + 2 * i, "%02x", message[i]);
    free(message);
    return hex;
}

char *unseal(const char *hex) {
    size_t whole = strlen(hex) / 2;
    if (whole < NONCE_BYTES + TAG_BYTES || strspn(hex, "0123456789abcdef") != 2 * whole || hex[2 * whole]) return NULL;
    size_t length = whole - NONCE_BYTES - TAG_BYTES;
    unsigned char *message = allocate(whole, 1);
    for (size_t i = 0; i < whole; i++) message[i] = strtol((char[]){hex[2 * i], hex[2 * i + 1], '\0'}, NULL, 16);
    char *line = apply(0, message, length) ? strndup((char *)message + NONCE_BYTES, length) : NULL;
    free(message);
    return line;
}
