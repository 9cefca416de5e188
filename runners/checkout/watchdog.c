#include "runners/checkout/watchdog.h"

#include <errno.h>
#include <fcntl.h>
#include <gio/gio.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "matrix/model/error.h"

#define MESSAGE_MAX_BYTES 4000

/* Lies in memory that both processes share. */
struct Watchdog {
    _Atomic gint64 fed_at;
    gboolean succeeded;
    HeddleError code;
    char message[MESSAGE_MAX_BYTES];
};

void watchdog_feed(Watchdog *watchdog)
{
    watchdog->fed_at = g_get_monotonic_time();
}

G_GNUC_NORETURN static void run_in_child(Watchdog *watchdog, pid_t parent, WatchedWork work,
                                         gconstpointer data)
{
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || getppid() != parent)
        _exit(1);
    signal(SIGPIPE, SIG_IGN);

    GError *error = NULL;
    watchdog->succeeded = work(watchdog, data, &error);
    if (error) {
        watchdog->code = heddle_error_code(error);
        g_strlcpy(watchdog->message, error->message, sizeof watchdog->message);
    }
    _exit(0);
}

/* `exit_pipe` closes when the child ends. Returns FALSE if the child shows no sign of life for too long. */
static gboolean wait_for_exit(const Watchdog *watchdog, int exit_pipe, int silence_seconds)
{
    for (;;) {
        gint64 left = watchdog->fed_at + silence_seconds * G_TIME_SPAN_SECOND - g_get_monotonic_time();
        if (left <= 0)
            return FALSE;
        struct pollfd watched = {.fd = exit_pipe, .events = POLLIN};
        if (poll(&watched, 1, (int)MIN(left / G_TIME_SPAN_MILLISECOND + 1, G_MAXINT)) > 0)
            return TRUE;
    }
}

static gboolean cannot_start(GError **error)
{
    return heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "cannot start a process: %s", g_strerror(errno));
}

static gboolean supervise(Watchdog *watchdog, pid_t child, int exit_pipe, int silence_seconds, GError **error)
{
    gboolean ended = wait_for_exit(watchdog, exit_pipe, silence_seconds);
    if (!ended)
        kill(child, SIGKILL);
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(child, &status, 0));

    if (watchdog->succeeded)
        return TRUE;
    if (*watchdog->message)
        return heddle_fail(error, watchdog->code, "%s", watchdog->message);
    if (ended)
        return heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "the fetch was ended early (%s): try again",
                           WIFSIGNALED(status) ? g_strsignal(WTERMSIG(status)) : "no signal");
    g_set_error(error, G_IO_ERROR, G_IO_ERROR_TIMED_OUT, "no sign of life for %d s", silence_seconds);
    return FALSE;
}

static gboolean run(Watchdog *watchdog, WatchedWork work, gconstpointer data, int seconds, GError **error)
{
    int exit_pipe[2];
    if (pipe2(exit_pipe, O_CLOEXEC) < 0)
        return cannot_start(error);

    watchdog_feed(watchdog);
    pid_t parent = getpid(), child = fork();
    if (child == 0)
        run_in_child(watchdog, parent, work, data);
    close(exit_pipe[1]);
    gboolean done =
        child > 0 ? supervise(watchdog, child, exit_pipe[0], seconds, error) : cannot_start(error);
    close(exit_pipe[0]);
    return done;
}

gboolean watchdog_run(WatchedWork work, gconstpointer data, int silence_seconds, GError **error)
{
    Watchdog *watchdog =
        mmap(NULL, sizeof *watchdog, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (watchdog == MAP_FAILED)
        return cannot_start(error);
    gboolean done = run(watchdog, work, data, silence_seconds, error);
    munmap(watchdog, sizeof *watchdog);
    return done;
}
