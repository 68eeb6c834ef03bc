/* Preloaded into ranks for --stream-buffering 0. Nothing outside a process can turn its C library's buffer off. */
#include <stdio.h>

static __attribute__((constructor)) void unbuffer(void) { setvbuf(stdout, NULL, _IONBF, 0); }
