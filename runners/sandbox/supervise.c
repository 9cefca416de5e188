#include "runners/sandbox/supervise.h"

#include "runners/sandbox/cgroup_limits.h"
#include "runners/system/spawn.h"

#include <fcntl.h>
#include <glib-unix.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#define MEASURE_EVERY_MS 100
/* After the kernel has killed a compiler, a build tool gets this long to print its buffered output. */
#define FINAL_OUTPUT_SECONDS 5
#define STARTED_DESCRIPTOR 3

static volatile sig_atomic_t cancelled;

static void on_signal(int number)
{
    if (number == SIGTERM)
        cancelled = TRUE;
}

void supervise_prepare(void)
{
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    /* SIGCHLD is caught only so that it cuts a poll short. */
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGCHLD, &action, NULL);
}

gboolean supervise_is_cancelled(void)
{
    return cancelled;
}

void exit_info_clear(ExitInfo *exit_info)
{
    largest_process_clear(&exit_info->largest);
}

static gboolean set_up_child(gconstpointer cgroup)
{
    setsid();
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    return cgroup_enter(cgroup);
}

/* Makes the command write to a pipe first, so that its own failure can be told from a failure to set up the
 * sandbox. */
static GStrv announce_start(const Supervision *supervision, GError **error)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    if (!supervision->announces_start)
        g_strv_builder_add_many(words, "/bin/sh", "-c", SUPERVISE_ANNOUNCEMENT "exec \"$@\"", "sh", NULL);
    g_strv_builder_addv(words, (const char **)supervision->command);
    g_auto(GStrv) command = g_strv_builder_end(words);
    return sandbox_wrap(supervision->sandbox, supervision->folder, (const char *const *)command, error);
}

/* Returns the child, or -1. */
static GPid start(const Supervision *supervision, const Cgroup *cgroup, int output, int started,
                  GError **error)
{
    g_auto(GStrv) line = announce_start(supervision, error);
    if (!line)
        return -1;
    g_auto(GStrv) environment = sandbox_outer_environment();
    int filter = sandbox_filter(supervision->sandbox);
    const SpawnFile files[] = {
        {output, STDOUT_FILENO}, {output, STDERR_FILENO}, {started, STARTED_DESCRIPTOR}, {filter, filter}};
    return spawn_start(&(SpawnRequest){(const char *const *)line, (const char *const *)environment, files,
                                       G_N_ELEMENTS(files) - (filter < 0), set_up_child, cgroup},
                       error);
}

/* FALSE once every writer has closed the pipe. */
static gboolean pass_on_output(const Supervision *supervision, int output)
{
    char buffer[64 * 1024];
    ssize_t length = read(output, buffer, sizeof buffer);
    if (length > 0)
        supervision->on_output(buffer, length, supervision->context);
    return length > 0;
}

/* These two return EXIT_REASON_EXITED if no limit was passed. */
static ExitReason ask_kernel(const CgroupLimits *limits)
{
    if (cgroup_limits_killed_process(limits))
        return EXIT_REASON_OUT_OF_MEMORY;
    return cgroup_limits_refused_process(limits) ? EXIT_REASON_OUT_OF_PROCESSES : EXIT_REASON_EXITED;
}

static ExitReason check_limits(const Supervision *supervision, const CgroupLimits *limits,
                               ExitInfo *exit_info)
{
    /* Check the kernel's counters first. After a kill, the largest remaining process is not the one that was
     * killed. */
    ExitReason kind = ask_kernel(limits);
    if (kind != EXIT_REASON_EXITED)
        return kind;
    ProcessTotals totals = process_tree_measure(&exit_info->largest);
    exit_info->peak_memory = MAX(exit_info->peak_memory, totals.bytes);
    if (limits->memory == MEMORY_LIMIT_NONE && totals.bytes > supervision->memory_limit)
        return EXIT_REASON_OUT_OF_MEMORY;
    return supervision->process_limit && totals.threads > supervision->process_limit
               ? EXIT_REASON_OUT_OF_PROCESSES
               : EXIT_REASON_EXITED;
}

static ExitReason watch(const Supervision *supervision, const CgroupLimits *limits, GPid child, int output,
                        int started, ExitInfo *exit_info)
{
    struct pollfd pipes[] = {{.fd = output, .events = POLLIN}, {.fd = started, .events = POLLIN}};
    gint64 measured = g_get_monotonic_time(), announced = measured, killed = 0;
    int status;
    while (waitpid(child, &status, WNOHANG) != child) {
        gint64 now = g_get_monotonic_time();
        if (cancelled)
            return EXIT_REASON_CANCELLED;
        if (now > supervision->deadline && !killed)
            return EXIT_REASON_OUT_OF_TIME;
        if (now - measured >= MEASURE_EVERY_MS * G_TIME_SPAN_MILLISECOND) {
            measured = now;
            if (supervision->periodic.function)
                supervision->periodic.function(supervision->periodic.context);
            ExitReason kind = check_limits(supervision, limits, exit_info);
            if (!killed && cgroup_limits_killed_process(limits))
                killed = now;
            if (kind != EXIT_REASON_EXITED &&
                (!killed || now - killed > FINAL_OUTPUT_SECONDS * G_TIME_SPAN_SECOND))
                return kind;
        }
        /* Once the pipe is closed, poll only briefly: the exit is near, and its SIGCHLD may have come
         * already. */
        if (poll(pipes, G_N_ELEMENTS(pipes), pipes[0].fd < 0 ? 2 : MEASURE_EVERY_MS) <= 0)
            continue;
        if (pipes[1].revents) {
            announced = g_get_monotonic_time();
            pipes[1].fd = -1;
        }
        if (pipes[0].revents && !pass_on_output(supervision, output))
            pipes[0].fd = -1;
    }
    exit_info->run_time = g_get_monotonic_time() - announced;
    exit_info->status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    /* A service manager signals every process, and the command may be the first to go. */
    if (cancelled && exit_info->status != 0)
        return EXIT_REASON_CANCELLED;
    return ask_kernel(limits);
}

gboolean supervise(const Supervision *supervision, ExitInfo *exit_info, GError **error)
{
    *exit_info = (ExitInfo){0};
    int output[2], started[2];
    if (!g_unix_open_pipe(output, FD_CLOEXEC, error) || !g_unix_open_pipe(started, FD_CLOEXEC, error))
        return FALSE;

    g_auto(CgroupLimits) limits = cgroup_limits_set(supervision->memory_limit, supervision->process_limit);
    GPid child = start(supervision, limits.cgroup, output[1], started[1], error);
    gboolean spawned = child > 0;
    close(output[1]);
    close(started[1]);

    if (spawned) {
        exit_info->kind = watch(supervision, &limits, child, output[0], started[0], exit_info);
        exit_info->below_limit =
            limits.memory != MEMORY_LIMIT_NONE && !cgroup_limits_memory_was_reached(&limits);
        process_tree_kill_all();
        while (pass_on_output(supervision, output[0]))
            continue;
        char byte;
        if (exit_info->kind == EXIT_REASON_EXITED && read(started[0], &byte, 1) != 1)
            exit_info->kind = EXIT_REASON_NEVER_STARTED;
    }
    close(output[0]);
    close(started[0]);
    return spawned;
}
