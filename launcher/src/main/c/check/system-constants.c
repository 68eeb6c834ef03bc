/* Compiles only where the numbers in the Java code are this system's. It makes no program: check-constants writes each
 * Java constant as CLASS_NAME, and itself compares those that have a macro's name. */
#include <dlfcn.h>
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stddef.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include <linux/netlink.h>
#include <linux/sock_diag.h>

#ifdef __x86_64__
#define BY_PROCESSOR(x86, other) (x86)
#else
#define BY_PROCESSOR(x86, other) (other)
#endif

/* Java has no unsigned int. */
#define SAME(java, c) _Static_assert((int)(java) == (int)(long)(c), #java " is not " #c)
#define HOLDS(java, type) _Static_assert(java >= sizeof(type), #java " is too small for " #type)
#define LISTED(wait, call) _Static_assert(Wait_##wait(call), "ThreadState.Wait." #wait " does not list " #call)

#include "java-constants.h"

_Static_assert(sizeof(void *) == 8 && sizeof(long) == 8, "pointers do not have 64 bits");
_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "numbers are not little-endian");

SAME(AbandonedSharedMemory_O_NONBLOCK_CLOEXEC, O_NONBLOCK | O_CLOEXEC);
SAME(Descriptors_O_CLOEXEC | Descriptors_O_NONBLOCK, EFD_CLOEXEC | EFD_NONBLOCK);
SAME(Poller_ADD, EPOLL_CTL_ADD);
SAME(Poller_REMOVE, EPOLL_CTL_DEL);
SAME(Poller_DATA_OFFSET, offsetof(struct epoll_event, data));
SAME(ProcessSignals_CONT, SIGCONT);
SAME(ProcessSignals_STOP, SIGSTOP);
SAME(ResourceLimits_CPU_SECONDS, RLIMIT_CPU);
SAME(ResourceLimits_FILE_SIZE, RLIMIT_FSIZE);
SAME(ResourceLimits_STACK, RLIMIT_STACK);
SAME(ResourceLimits_CORE_FILES, RLIMIT_CORE);
SAME(ResourceLimits_DESCRIPTORS, RLIMIT_NOFILE);
SAME(Terminals_OUTPUT_FLAGS_OFFSET, offsetof(struct termios, c_oflag));
HOLDS(Terminals_STRUCT_BYTES, struct termios);
HOLDS(ThisJvm_ATTRIBUTES_BYTES, posix_spawnattr_t);
HOLDS(ThisJvm_RUSAGE_BYTES, struct rusage);
SAME(UnixSockets_STREAM, SOCK_STREAM | SOCK_CLOEXEC);
SAME(UnixSockets_CONTROL_LENGTH, offsetof(struct msghdr, msg_controllen));
SAME(UnixSockets_RIGHTS - UnixSockets_CONTROL, CMSG_LEN(0));
HOLDS(UnixSockets_VECTOR, struct msghdr);
SAME(WrappedProgram_PIDFD_GET_INFO, _IOWR(0xFF, 11, char[WrappedProgram_INFO_BYTES]));
#ifdef SYS_pidfd_open
SAME(WrappedProgram_SYS_PIDFD_OPEN, SYS_pidfd_open);
#endif

LISTED(READ, SYS_read);
LISTED(WRITE, SYS_write);
LISTED(LOCK_FILE, SYS_flock);
LISTED(OPEN, SYS_openat);
LISTED(SLEEP, SYS_clock_nanosleep);
LISTED(SELECT, SYS_pselect6);
LISTED(POLL, SYS_ppoll);
LISTED(CHILD, SYS_wait4);
LISTED(FUTEX, SYS_futex);
LISTED(RESTART, SYS_restart_syscall);
