#include "runners/system/spawn.h"

#include "matrix/model/error.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#define MAX_FILES 8

static gboolean is_target(const SpawnRequest *request, int file)
{
    for (gsize i = 0; i < request->file_count; i++)
        if (request->files[i].target == file)
            return TRUE;
    return FALSE;
}

static gboolean arrange_files(const SpawnRequest *request)
{
    int unused = STDERR_FILENO + 1, copies[MAX_FILES];
    for (gsize i = 0; i < request->file_count; i++)
        unused = MAX(unused, request->files[i].target + 1);
    /* One file's source may be another's target, so move every source above the targets first. */
    for (gsize i = 0; i < request->file_count; i++)
        if ((copies[i] = fcntl(request->files[i].source, F_DUPFD, unused)) < 0)
            return FALSE;
    for (gsize i = 0; i < request->file_count; i++)
        if (dup2(copies[i], request->files[i].target) < 0)
            return FALSE;
    for (int file = 0; file < unused; file++)
        if (!is_target(request, file))
            close(file);
    closefrom(unused);
    return open("/dev/null", O_RDONLY) == STDIN_FILENO;
}

/* Returns only if it fails, with the errno. */
static int become_program(const SpawnRequest *request)
{
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    if ((request->set_up && !request->set_up(request->context)) || !arrange_files(request))
        return errno;
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    execvpe(request->arguments[0], (char *const *)request->arguments,
            request->environment ? (char *const *)request->environment : environ);
    return errno;
}

GPid spawn_start(const SpawnRequest *request, GError **error)
{
    g_assert(request->file_count <= MAX_FILES);
    /* None of this process's handlers may run in the child. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    volatile int problem = 0;
    /* posix_spawn can neither put the child in a cgroup v1 nor have it end with its parent. */
    // NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
    pid_t child = vfork();
    if (child == 0) {
        problem = become_program(request);
        _exit(1);
    }
    // NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
    if (child < 0)
        problem = errno;
    else if (problem)
        waitpid(child, NULL, 0);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (!problem)
        return child;
    heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "cannot start %s: %s", request->arguments[0],
                g_strerror(problem));
    return -1;
}
