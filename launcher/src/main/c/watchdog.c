/* Listens to the JVM, and sees that one which has been stopped cannot keep a job alive. FrontEnd.java is the other end.
 *
 * Up the control socket come ints. One of 0 or more is the exit status. -N, from a daemon, asks to be killed if it is
 * silent for N seconds. ALIVE answers a PING, and ALIVE - N says that the job times out after N seconds.
 * RELAY + N asks for signal N to be passed on.
 *
 * Silence is counted, not read off a clock, so that a pause of the whole machine is not held against the JVM.
 */
#include "front-end.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>

enum { RELAY = 1 << 30 };
enum { PING = 0, ALIVE = -(1 << 30), SECOND_MS = 1000, DESERTED_SECONDS = 5, UNANSWERED_SECONDS = 5 };

static int patience_seconds, silent_seconds, pings_unanswered;
static long long next_look_ms; /* or 0 for never */
static int due_status;         /* why the job should be ending when that time comes */

static long long now_ms(void) {
    return monotonic_ns() / 1000000;
}

int hear(int control, int *ended) {
    int number;
    ssize_t count;
    while ((count = recv(control, &number, sizeof number, MSG_DONTWAIT)) == sizeof number) {
        if (number >= RELAY) {
            relay_too(number - RELAY);
            continue;
        }
        if (number >= 0) return *ended = 1, number;
        if (number > ALIVE) patience_seconds = -number, silent_seconds = 0, next_look_ms = now_ms() + SECOND_MS;
        if (number < ALIVE && !due_status)
            due_status = TIMED_OUT, next_look_ms = now_ms() + (ALIVE - (long long)number) * SECOND_MS;
        pings_unanswered = 0;
    }
    if (count >= 0 || errno != EAGAIN) *ended = 1;
    return -1;
}

void expect_end(int signal_number) {
    if (patience_seconds || due_status > TIMED_OUT) return;
    due_status = 128 + signal_number;
    next_look_ms = now_ms();
}

int until_next_look_ms(int most) {
    if (!next_look_ms) return most;
    long long left = next_look_ms - now_ms();
    if (left > SECOND_MS) left = SECOND_MS;
    return left < 0 ? 0 : most >= 0 && most < left ? most : (int)left;
}

static void count_daemons_silence(pid_t keeper) {
    struct pollfd remote_shell = {STDOUT_FILENO, 0, 0};
    int deserted = poll(&remote_shell, 1, 0) > 0;
    if (++silent_seconds >= patience_seconds || (deserted && silent_seconds >= DESERTED_SECONDS)) kill(keeper, SLAY);
}

/* Only the JVM can give the ranks their grace, end those on other nodes, and let go of the user's pipes. */
static void continue_jvm(int control, pid_t keeper, int pooled) {
    struct ucred pool = {0};
    if (pooled) getsockopt(control, SOL_SOCKET, SO_PEERCRED, &pool, &(socklen_t){sizeof pool});
    kill(pool.pid > 0 ? pool.pid : keeper, SIGCONT);
}

int look_at_jvm(int control, pid_t keeper, int pooled) {
    if (!next_look_ms || now_ms() < next_look_ms) return 0;
    next_look_ms = now_ms() + SECOND_MS;
    if (patience_seconds) return count_daemons_silence(keeper), 0;
    if (pings_unanswered >= UNANSWERED_SECONDS) return due_status;
    if (pings_unanswered++) continue_jvm(control, keeper, pooled);
    send(control, &(char){PING}, 1, MSG_DONTWAIT);
    return 0;
}
