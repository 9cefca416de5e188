#include "runners/shim/run_compiler.h"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static bool new_pid_namespace;

void run_as_process_one(void)
{
    new_pid_namespace = true;
}

/* Forwards output as it comes, since a compiler that is killed for its memory or time has often printed
 * why. */
static void pass_on(int channels[2][2], CompilerRun *run)
{
    struct pollfd open[2];
    FILE *copies[2];
    for (int i = 0; i < 2; i++) {
        close(channels[i][1]);
        open[i] = (struct pollfd){.fd = channels[i][0], .events = POLLIN};
        copies[i] = text_open(&run->printed[i]);
    }
    while ((open[0].fd >= 0 || open[1].fd >= 0) && poll(open, 2, -1) > 0) {
        for (int i = 0; i < 2; i++) {
            char buffer[64 * 1024];
            ssize_t length = open[i].revents ? read(open[i].fd, buffer, sizeof buffer) : 0;
            if (open[i].revents && length <= 0)
                open[i].fd = -1;
            if (length <= 0)
                continue;
            fwrite(buffer, 1, length, i ? stderr : stdout);
            fflush(stdout);
            if (ftell(copies[i]) <= MAX_CAPTURE_BYTES)
                fwrite(buffer, 1, length, copies[i]);
        }
    }
    fclose(copies[0]);
    fclose(copies[1]);
}

CompilerRun run_compiler(const char *program, char **arguments, bool capture)
{
    int channels[2][2];
    if (capture && (pipe2(channels[0], O_CLOEXEC) < 0 || pipe2(channels[1], O_CLOEXEC) < 0))
        die("a pipe");
    /* This uses clone, because after unshare no second child could be started. */
    pid_t child = new_pid_namespace ? (pid_t)syscall(SYS_clone, SIGCHLD | CLONE_NEWPID, 0, 0, 0, 0) : fork();
    if (child < 0)
        die("a new process");
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        for (int i = 0; capture && i < 2; i++)
            dup2(channels[i][1], STDOUT_FILENO + i);
        execv(program, arguments);
        die(program);
    }
    CompilerRun run = {0};
    if (capture)
        pass_on(channels, &run);
    int status;
    struct rusage usage;
    if (wait4(child, &status, 0, &usage) < 0)
        die(program);
    run.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    run.peak_memory = usage.ru_maxrss;
    return run;
}
