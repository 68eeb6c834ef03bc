/* wireup-exec DESCRIPTOR: a child of the JVM that becomes a rank, as the instructions on the descriptor say.
 * wireup-exec -- COMMAND...: becomes a helper, such as a debugger, without the signals that the JVM blocks.
 */
#include "rank.h"

#include <string.h>

static int inherited(int descriptor) {
    return descriptor;
}

int main(int argc, char **argv) {
    if (argc > 2 && !strcmp(argv[1], "--")) {
        reset_signals();
        execvp(argv[2], argv + 2);
        return perror(argv[2]), 127;
    }
    FILE *instructions = argc == 2 ? fdopen(atoi(argv[1]), "r") : NULL;
    if (!instructions) return fputs("wireup-exec is for Wireup's own use\n", stderr), 2;
    become_rank(instructions, inherited);
}
