/* What a subreaper does for its descendants, and the signals that hurry it. */
#pragma once

#include <signal.h>

/* The job should have ended within HURRY_SECONDS. */
#define HURRY SIGRTMIN
enum { HURRY_SECONDS = 5 };

/* The job is to be killed now. */
#define SLAY (SIGRTMIN + 1)

/* Kills the calling subreaper's descendants outside the user's session. */
void kill_descendants(pid_t user_session);

/* Starts and reaps ranks until the pool closes the socket, and kills what is left. Returns 1 if it ran out of time. */
int shepherd(int orders, int news);
