/* Preloaded, it notes in the file "learned" each variable and PMIx key that a process asks for and gets. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <pmix.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static void note(const char *kind, const char *name) {
    char line[600];
    int file = open("learned", O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
    int length = snprintf(line, sizeof line, "%s %.512s\n", kind, name);
    if (write(file, line, length) != length) _exit(99);
    close(file);
}

char *getenv(const char *name) {
    size_t length = strlen(name);
    for (char **each = environ; each && *each; each++) {
        if (!strncmp(*each, name, length) && (*each)[length] == '=') {
            note("variable", name);
            return *each + length + 1;
        }
    }
    return NULL;
}

pmix_status_t PMIx_Get(const pmix_proc_t *proc, const char key[], const pmix_info_t info[], size_t count,
                       pmix_value_t **value) {
    /* Open MPI 4 loads libpmix privately, where RTLD_NEXT does not look. */
    __typeof__(PMIx_Get) *real = dlsym(dlopen("libpmix.so.2", RTLD_LAZY | RTLD_NOLOAD), "PMIx_Get");
    pmix_status_t status = real(proc, key, info, count, value);
    if (status == PMIX_SUCCESS && key) note("key", key);
    return status;
}
