/* Becomes a rank: does between fork and exec what a JVM cannot.
 *
 * RankStarter.java writes the instructions. Each is a letter, an operand and a NUL:
 *   o FD               go on in a copy of this process, with the same parent, and write its pid to FD as an int
 *   r FD               report a failure to FD, as three ints: pid, step, errno
 *   w FD               keep FD open until the exec, so that the starter can wait for that
 *   t PID              let this process and its descendants trace the rank
 *   h                  let any process of the user's trace it
 *   s                  stop before the program's first instruction
 *   b FD               change to the directory open as FD
 *   e NAME=VALUE       a variable
 *   d PATH             change to PATH, and set PWD as a shell would
 *   f TO FD            the rank's descriptor TO is FD; it gets no others but a stdin of /dev/null
 *   k NUMBER           and this one, which the process has inherited from the user's shell
 *   l NUMBER SOFT HARD a resource limit, as far as the present hard one allows
 *   u MASK             the umask
 *   n NICE             the nice value
 *   c CPU              bind to this CPU, among others
 *   m MODE             take memory by this policy of set_mempolicy
 *   q NODE             on this NUMA node, among others
 *   a TEXT             an argument
 *   p PATH             a file to try as the program
 *   x                  run it
 */
#pragma once

#include "support.h"

/* Each FD is the JVM's number for a descriptor, and ours() gives this process's. */
_Noreturn void become_rank(FILE *instructions, int (*ours)(int));

/* Gives every signal its default action. A process need do that only once, for all that it forks. */
void ignore_no_signal(void);

/* The same, and blocks none. */
void reset_signals(void);
