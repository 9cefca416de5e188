#include "runners/shim/run_compiler.h"

#include "runners/shim/shim.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static bool new_pid_namespace;
static volatile sig_atomic_t running_child, was_terminated;

void run_as_process_one(void)
{
    new_pid_namespace = true;
}

void run_with_library(const char *name)
{
    const char *others = getenv("LD_PRELOAD");
    setenv("LD_PRELOAD", format("%s/%s %s", in_wrapper_dir(WRAPPER_DIR_VIEW), name, others ? others : ""),
           true);
    /* A program with AddressSanitizer would refuse to start after another library. */
    const char *options = getenv("ASAN_OPTIONS");
    setenv("ASAN_OPTIONS", format("%s:verify_asan_link_order=0", options ? options : ""), true);
}

static void ignore_signal(int number)
{
    (void)number;
}

/* Programs would inherit SIG_IGN, but not a handler. */
void run_despite_closed_output(void)
{
    signal(SIGPIPE, ignore_signal);
}

/* The compile that `timeout` ends has failed, and needs a record like any other. */
static void terminate_child(int number)
{
    (void)number;
    was_terminated = true;
    kill(running_child, SIGKILL);
}

static pid_t start_child(void)
{
    /* This uses clone, because after unshare no second child could be started. */
    pid_t child = new_pid_namespace ? (pid_t)syscall(SYS_clone, SIGCHLD | CLONE_NEWPID, 0, 0, 0, 0) : fork();
    if (child < 0)
        die("a new process");
    if (child == 0)
        prctl(PR_SET_PDEATHSIG, SIGKILL);
    return child;
}

static void wait_for(pid_t child, CompilerRun *run)
{
    int status;
    struct rusage usage;
    if (wait4(child, &status, 0, &usage) < 0)
        die("the compiler's process");
    run->status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    run->status = was_terminated ? 128 + SIGTERM : run->status;
    run->peak_memory = usage.ru_maxrss;
    run->cpu_ms = (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1000 +
                  (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1000;
}

/* Forwards output as it comes, since a compiler that is killed for its memory or time has often printed why.
 * Returns false at the end of the output. */
static bool pass_on(int from, FILE *to, FILE *copy)
{
    char buffer[64 * 1024];
    ssize_t length = read(from, buffer, sizeof buffer);
    if (length <= 0)
        return false;
    fwrite(buffer, 1, length, to);
    fflush(to);
    if (ftell(copy) <= MAX_CAPTURE_BYTES)
        fwrite(buffer, 1, length, copy);
    return true;
}

/* Goes on until the child has ended and its output is closed. */
static void watch(pid_t child, int channels[2][2], FileObserver *observer, CompilerRun *run)
{
    enum {
        OUTPUT,
        ERRORS,
        CHILD,
        CALLS,
        COUNT
    };
    struct pollfd waited[COUNT] = {
        [OUTPUT] = {.fd = channels[OUTPUT][0], .events = POLLIN},
        [ERRORS] = {.fd = channels[ERRORS][0], .events = POLLIN},
        [CHILD] = {.fd = (int)syscall(SYS_pidfd_open, child, 0), .events = POLLIN},
        [CALLS] = {.fd = observer ? observer->listener : -1, .events = POLLIN},
    };
    FILE *copies[] = {text_open(&run->printed[OUTPUT]), text_open(&run->printed[ERRORS])};
    while (!was_terminated && (waited[OUTPUT].fd >= 0 || waited[ERRORS].fd >= 0 || waited[CHILD].fd >= 0)) {
        if (poll(waited, COUNT, -1) < 0) {
            if (errno == EINTR)
                continue;
            die("poll");
        }
        for (int i = OUTPUT; i <= ERRORS; i++)
            if (waited[i].revents && !pass_on(waited[i].fd, i == OUTPUT ? stdout : stderr, copies[i]))
                waited[i].fd = -1;
        if (waited[CHILD].revents)
            waited[CHILD].fd = -1;
        if (waited[CALLS].revents & POLLIN)
            file_observer_serve(observer);
        else if (waited[CALLS].revents & POLLHUP)
            waited[CALLS].fd = -1;
    }
    fclose(copies[OUTPUT]);
    fclose(copies[ERRORS]);
}

CompilerRun run_compiler_observed(const char *program, char **arguments, FileObserver *observer)
{
    int channels[2][2];
    if (pipe2(channels[0], O_CLOEXEC) < 0 || pipe2(channels[1], O_CLOEXEC) < 0)
        die("a pipe");
    if (observer)
        file_observer_open(observer);
    pid_t child = start_child();
    if (child == 0) {
        dup2(channels[0][1], STDOUT_FILENO);
        dup2(channels[1][1], STDERR_FILENO);
        if (observer) {
            run_with_library(VIEW_REALPATH);
            file_observer_start_in_child(observer);
        }
        execv(program, arguments);
        die(program);
    }
    close(channels[0][1]);
    close(channels[1][1]);
    if (observer)
        file_observer_listen(observer);
    CompilerRun run = {0};
    running_child = child;
    run_despite_closed_output();
    sighandler_t before = signal(SIGTERM, terminate_child);
    watch(child, channels, observer, &run);
    wait_for(child, &run);
    signal(SIGTERM, before);
    return run;
}

CompilerRun run_compiler(const char *program, char **arguments)
{
    return run_compiler_observed(program, arguments, NULL);
}
