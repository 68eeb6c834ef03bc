/* hold-lease FILE: whoever opens or executes the file waits, as on a file system that hangs. Prints "ready", then
 * "opened" when somebody has tried, and ends with its stdin. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>

int main(int argc, char **argv) {
    sigset_t opened;
    sigemptyset(&opened), sigaddset(&opened, SIGIO);
    sigprocmask(SIG_BLOCK, &opened, NULL);
    if (fcntl(open(argv[argc - 1], O_RDONLY), F_SETLEASE, F_WRLCK)) return perror("lease"), 1;
    puts("ready"), fflush(stdout);
    sigwaitinfo(&opened, NULL);
    puts("opened"), fflush(stdout);
    getchar();
    return 0;
}
