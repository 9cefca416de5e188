#include "runners/system/fork_server.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define NEVER_STARTED W_EXITCODE(127, 0)

typedef union {
    struct cmsghdr header;
    char buffer[CMSG_SPACE(2 * sizeof(int))];
} DescriptorMessage;

gboolean fork_server_send(int socket, const ForkServerMessage *message, const int *files)
{
    DescriptorMessage control = {.header = {CMSG_LEN(2 * sizeof(int)), SOL_SOCKET, SCM_RIGHTS}};
    if (files)
        memcpy(CMSG_DATA(&control.header), files, 2 * sizeof(int));
    struct msghdr packet = {.msg_iov = &(struct iovec){(void *)message, sizeof *message},
                            .msg_iovlen = 1,
                            .msg_control = files ? &control : NULL,
                            .msg_controllen = files ? sizeof control : 0};
    return TEMP_FAILURE_RETRY(sendmsg(socket, &packet, MSG_NOSIGNAL)) > 0;
}

static void receive(ForkServerMessage *message, int *files)
{
    DescriptorMessage control = {0};
    struct msghdr packet = {.msg_iov = &(struct iovec){message, sizeof *message},
                            .msg_iovlen = 1,
                            .msg_control = &control,
                            .msg_controllen = sizeof control};
    if (recvmsg(STDIN_FILENO, &packet, MSG_CMSG_CLOEXEC) <= 0)
        _exit(0);
    if (control.header.cmsg_len == CMSG_LEN(2 * sizeof(int)))
        memcpy(files, CMSG_DATA(&control.header), 2 * sizeof(int));
}

/* A session of its own keeps a Ctrl-C from reaching the worker directly, and lets us signal everything that
 * the worker starts. */
static void become_worker(pid_t fork_server, const int *files)
{
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (getppid() != fork_server)
        _exit(1);
    /* Keep a copy of the socket. If the fork server is killed, the socket then closes only once this worker
     * has ended too. */
    fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    dup2(files[0], STDIN_FILENO);
    dup2(files[1], STDOUT_FILENO);
    signal(SIGTERM, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

static void pass_on_signal(GHashTable *workers, const ForkServerMessage *message)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, workers);
    for (gpointer process, number; g_hash_table_iter_next(&each, &process, &number);)
        /* A worker that has only just been forked has no process group of its own yet. */
        if (GPOINTER_TO_UINT(number) == message->worker &&
            kill(-GPOINTER_TO_INT(process), message->signal) != 0)
            kill(GPOINTER_TO_INT(process), message->signal);
}

/* Reports one worker at a time, and only when the socket is writable, so that the two sides cannot
 * deadlock. */
static gboolean report_one_ended(GHashTable *workers)
{
    ForkServerMessage message = {0};
    pid_t process = waitpid(-1, &message.status, WNOHANG);
    if (process <= 0)
        return FALSE;
    message.worker = GPOINTER_TO_UINT(g_hash_table_lookup(workers, GINT_TO_POINTER(process)));
    g_hash_table_remove(workers, GINT_TO_POINTER(process));
    return fork_server_send(STDIN_FILENO, &message, NULL);
}

char *fork_server_serve(void (*preload)(const char *role))
{
    prctl(PR_SET_NAME, "heddle");
    /* A service manager signals every process, and the fork server must be the last to end. */
    sigset_t held;
    sigemptyset(&held);
    sigaddset(&held, SIGCHLD);
    sigaddset(&held, SIGTERM);
    sigprocmask(SIG_BLOCK, &held, NULL);
    int signals = signalfd(-1, &held, SFD_CLOEXEC);
    g_autoptr(GHashTable) workers = g_hash_table_new(NULL, NULL);
    gboolean unreported = FALSE;
    for (pid_t self = getpid();;) {
        struct pollfd ready[] = {{STDIN_FILENO, POLLIN | (unreported ? POLLOUT : 0), 0},
                                 {signals, POLLIN, 0}};
        poll(ready, G_N_ELEMENTS(ready), -1);
        if (ready[0].revents & POLLOUT)
            unreported = report_one_ended(workers);
        if (ready[1].revents)
            unreported |= read(signals, &(struct signalfd_siginfo){0}, sizeof(struct signalfd_siginfo)) > 0;
        if (!(ready[0].revents & ~POLLOUT))
            continue;

        ForkServerMessage message;
        int files[2] = {-1, -1};
        receive(&message, files);
        if (message.signal) {
            pass_on_signal(workers, &message);
            continue;
        }
        preload(message.role);
        pid_t process = files[0] >= 0 ? fork() : -1;
        if (process == 0)
            become_worker(self, files);
        close(files[0]);
        close(files[1]);
        if (process == 0) {
            close(signals);
            return g_strdup(message.role);
        }
        if (process > 0)
            g_hash_table_insert(workers, GINT_TO_POINTER(process), GUINT_TO_POINTER(message.worker));
        else
            fork_server_send(STDIN_FILENO,
                             &(ForkServerMessage){.worker = message.worker, .status = NEVER_STARTED}, NULL);
    }
}
