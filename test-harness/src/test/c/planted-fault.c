/* Faults that the sanitizers must report: a write past the heap's block without an argument, an overflow with one. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv) {
    if (argc > 1) return INT_MAX - 1 + argc;
    return *strcpy(malloc(argc), argv[0]);
}
