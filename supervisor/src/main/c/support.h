/* What the C of every module above this one uses. All of it is inline, so the Slurm plugin exports none. */
#pragma once

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { MAX_CPUS = 8192, MAX_PASSED_DESCRIPTORS = 8 };

/* C tells Java things in fields, each a letter, an operand and a NUL. */
#define WRITE_FIELD(file, ...) (fprintf(file, __VA_ARGS__), fputc('\0', file))

static inline _Noreturn void die(const char *what) {
    fprintf(stderr, "wireup: %s: %m\n", what);
    _exit(1);
}

static inline int checked(int result, const char *what) {
    if (result < 0) die(what);
    return result;
}

/* Empty if it is not set. */
static inline const char *variable(const char *name) {
    return getenv(name) ? getenv(name) : "";
}

static inline long long monotonic_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

/* The next descriptor above stderr in a listing of /proc/self/fd. At the end it closes that and returns 0. */
static inline int next_descriptor(DIR *listing) {
    for (struct dirent *entry; (entry = readdir(listing));)
        if (atoi(entry->d_name) > STDERR_FILENO && atoi(entry->d_name) != dirfd(listing)) return atoi(entry->d_name);
    return closedir(listing), 0;
}
