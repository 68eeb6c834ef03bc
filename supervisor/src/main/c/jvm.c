/* Becomes the JVM, with nothing of the user's that could change it: their Java variables are for the ranks. */
#include "jvm.h"

#include <fcntl.h>
#include <libgen.h>
#include <locale.h>
#include <stdarg.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>

enum { MIN_HEAP_MIB = 24, MAX_HEAP_MIB = 1024, MAX_POOL_HEAP_MIB = 16384, REST_OF_JVM_MIB = 360 };
enum { OLDEST_JAVA = 17, RELEASE_BYTES = 4096 };

/* In the lib folder. It has our classes as a module, and finds its start-up cache by itself. */
#define OWN_JAVA "/runtime/bin/java"
#define COLON_IN_PATH ", and Wireup's own cannot run from a path with a colon"

char *text(const char *format, ...) {
    char *result;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&result, format, arguments) < 0) die("cannot start");
    va_end(arguments);
    return result;
}

char *find_product(void) {
    char *self = realpath("/proc/self/exe", NULL);
    if (!self) die("cannot find its own folder");
    return dirname(dirname(self));
}

/* Looked for before we leave the working directory. A daemon's is not its user's choice, so it does not count.
 * A link is kept, since a version manager's shim goes by its own name. */
static const char *on_path(const struct jvm *jvm, const char *name) {
    char *rest = text("%s", getenv("PATH") ? variable("PATH") : "/bin:/usr/bin");
    for (char *entry; !strchr(name, '/') && (entry = strsep(&rest, ":"));) {
        const char *folder = *entry == '/' ? entry : jvm->is_daemon ? NULL : realpath(*entry ? entry : ".", NULL);
        const char *path = folder ? text("%s/%s", folder, name) : "";
        struct stat file;
        if (!stat(path, &file) && S_ISREG(file.st_mode) && !access(path, X_OK)) return path;
    }
    return name;
}

static int is_of_a_product(const char *java) {
    const char *end = "/lib" OWN_JAVA;
    return strlen(java) >= strlen(end) && !strcmp(java + strlen(java) - strlen(end), end);
}

/* Absolute, unless there is none. */
static const char *find_java(const struct jvm *jvm) {
    const char *chosen = variable("WIREUP_JAVA");
    /* A remote shell seldom has the user's variables. But the runtime of another folder has that folder's classes. */
    if (!*chosen && !is_of_a_product(jvm->java) && !access(jvm->java, X_OK)) return jvm->java;
    /* A JVM takes a colon in its own path to separate two folders. */
    if (!*chosen && !strchr(jvm->lib, ':') && !access(text("%s/runtime", jvm->lib), F_OK))
        return text("%s" OWN_JAVA, jvm->lib);
    const char *path = *chosen ? chosen : text("%s/bin/java", variable("JAVA_HOME"));
    const char *real = *chosen || *variable("JAVA_HOME") ? realpath(path, NULL) : NULL;
    return real ? real : on_path(jvm, *chosen ? chosen : "java");
}

/* From the JDK's release file, because asking the JVM would double a launch's time. 0 if there is none. */
static int version_of(const char *java) {
    static const char *const places[] = {"../release", "../../release"}; /* Java 8 has a jre folder between. */
    char *real = realpath(java, NULL), release[RELEASE_BYTES] = "\n";
    const char *bin = real ? dirname(real) : "";
    int descriptor = -1, first = 0, second = 0;
    for (int i = 0; real && descriptor < 0 && i < (strstr(bin, "/jre/") ? 2 : 1); i++)
        descriptor = open(text("%s/%s", bin, places[i]), O_RDONLY | O_NONBLOCK);
    if (descriptor < 0) return 0;
    ssize_t length = read(descriptor, release + 1, sizeof release - 2);
    close(descriptor);
    const char *line = length > 0 ? strstr(release, "\nJAVA_VERSION=") : NULL;
    if (line) sscanf(line, " JAVA_VERSION=\"%4d.%4d", &first, &second);
    return first == 1 ? second : first;
}

/* conda-forge's Java 11 has no release file. The program rmid left the JDK with version 17. */
static int has_rmid(const char *java) {
    char *real = realpath(java, NULL);
    const char *bin = real ? dirname(real) : NULL;
    return bin && !access(text("%s/rmid", bin), F_OK) && !access(text("%s/../lib/libjava.so", bin), F_OK);
}

/* Its own module would take the place of our jar. */
static int is_of_another_product(const struct jvm *jvm, const char *java) {
    const char *own = text("%s" OWN_JAVA, jvm->lib);
    const char *real = is_of_a_product(java) && strcmp(java, own) ? realpath(own, NULL) : java;
    return !real || strcmp(real, java);
}

static _Noreturn void refuse_java(const struct jvm *jvm, const char *java, const char *why) {
    int was_searched_for = !*variable("WIREUP_JAVA") && java != jvm->java && !is_of_a_product(java);
    const char *setting = jvm->is_chosen_by_plugin ? "the plugin's java=" : "WIREUP_JAVA";
    fprintf(stderr, "wireup: cannot run %s: %s; install Java 17 or newer, or set %s\n", java, why,
            was_searched_for && !jvm->is_chosen_by_plugin ? "JAVA_HOME" : text("%s to its bin/java", setting));
    _exit(EXPLAINED);
}

/* The JVM loads nothing from a path that is not UTF-8, or that has a character of four bytes. */
static int java_can_name(const char *path) {
    int highest = 0;
    for (const unsigned char *at = (const unsigned char *)path; *at; at++)
        if (*at > highest) highest = *at;
    return highest < 0x80 ||
           (highest < 0xf0 && (!setlocale(LC_CTYPE, "C.UTF-8") || mbstowcs(NULL, path, 0) != (size_t)-1));
}

static long heap_mib(long heap) {
    static const int resources[] = {RLIMIT_AS, RLIMIT_DATA};
    for (int i = 0; i < 2; i++) {
        struct rlimit limit;
        getrlimit(resources[i], &limit);
        long share = ((long)(limit.rlim_cur >> 20) - REST_OF_JVM_MIB) / 2;
        if (share < heap) heap = share;
    }
    return heap < MIN_HEAP_MIB ? MIN_HEAP_MIB : heap;
}

_Noreturn void become_jvm(const struct jvm *jvm) {
    const char *java = find_java(jvm);
    int version = version_of(java);
    if (version > 0 && version < OLDEST_JAVA) refuse_java(jvm, java, text("it is Java %d", version));
    if (version == 0 && has_rmid(java)) refuse_java(jvm, java, "it is too old");
    if (is_of_another_product(jvm, java)) refuse_java(jvm, java, "it belongs to another Wireup, whose code it holds");
    /* Seen from inside lib, no path has a character that means something to Java, such as a colon. */
    int inside = !jvm->stays_in_directory && !chdir(jvm->lib);
    const char *lib = inside ? "/proc/self/cwd" : jvm->lib;
    char *arguments[] = {(char *)java,
                         text("@%s/jvm.options", lib),
                         jvm->is_daemon ? text("@%s/daemon.options", lib) : "-Xmn8m",
                         jvm->is_pool ? text("@%s/pool.options", lib) : "-XX:+ExitOnOutOfMemoryError",
                         text("-Xmx%ldm", heap_mib(jvm->is_pool ? MAX_POOL_HEAP_MIB : MAX_HEAP_MIB)),
                         text("-Dwireup.lib=%s", lib),
                         "-Dwireup.build=" BUILD,
                         "-cp",
                         inside ? "wireup.jar" : text("%s/wireup.jar", lib),
                         jvm->main_class,
                         NULL};
    /* A java that is a version manager's script needs PATH and HOME. Each malloc arena takes 64 MB of addresses. */
    char *variables[] = {text("PATH=%s", variable("PATH")), text("HOME=%s", variable("HOME")),
                         text("WIREUP_LOG=%s", variable("WIREUP_LOG")), "LC_ALL=C.UTF-8", "MALLOC_ARENA_MAX=1", NULL};
    if (access(text("%s/wireup.jar", lib), R_OK)) {
        fprintf(stderr, "wireup: cannot read %s/wireup.jar: %m\n", jvm->lib);
        _exit(EXPLAINED);
    }
    if (!java_can_name(jvm->lib)) {
        fprintf(stderr, "wireup: Java cannot load from %s; move Wireup to a path that is UTF-8 and has no emoji or "
                        "other character beyond U+FFFF\n", jvm->lib);
        _exit(EXPLAINED);
    }
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    dup2(jvm->control, STDIN_FILENO);
    close(jvm->control);
    execvpe(java, arguments, variables);
    const char *colon = !*variable("WIREUP_JAVA") && strchr(jvm->lib, ':') ? COLON_IN_PATH : "";
    refuse_java(jvm, java, text("%m%s", colon));
}
