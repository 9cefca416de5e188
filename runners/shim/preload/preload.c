/* This library is loaded into nvcc and everything that nvcc starts, when the shim cannot have a namespace or
 * a namespace is not enough. It gives them process ids and modification times that are the same in every run:
 * see isolation.h.
 *
 * It is linked with no C library, so that it loads with any version of glibc. */
#include "runners/shim/shim.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MAX_PATH_BYTES 128
/* The process id of a front end when processes are not counted. */
#define FIXED_PROCESS_ID 2

/* NVIDIA links against a glibc in which stat is a wrapper around __xstat. */
int old_stat(int version, const char *path, struct stat *status) __asm__("__xstat");
int new_stat(const char *path, struct stat *status) __asm__("stat");

static bool is_program(const char *name)
{
    return strcmp(program_invocation_short_name, name) == 0;
}

static bool is_front_end(void)
{
    return is_program("cudafe++") || is_program("cicc");
}

/* The kernel's struct stat is glibc's on x86_64 and aarch64. */
static int real_stat(const char *path, struct stat *status)
{
    return (int)syscall(SYS_newfstatat, AT_FDCWD, path, status, 0);
}

/* A process that runs several programs in turn makes its folder once. */
__attribute__((constructor)) static void count_process(void)
{
    char path[MAX_PATH_BYTES];
    snprintf(path, sizeof path, PRELOAD_PROCESSES "/%ld", syscall(SYS_getpid));
    int before = errno;
    mkdir(path, 0700);
    errno = before;
}

/* nvcc runs one step at a time, so a front end is the newest process, and a namespace would have given it the
 * number of processes so far. On tmpfs, a folder has two links and one more for each folder in it. */
pid_t getpid(void)
{
    struct stat processes;
    if (is_front_end())
        return real_stat(PRELOAD_PROCESSES, &processes) == 0 ? (pid_t)processes.st_nlink - 2
                                                             : FIXED_PROCESS_ID;
    return is_program("nvcc") ? 1 : (pid_t)syscall(SYS_getpid);
}

int new_stat(const char *path, struct stat *status)
{
    int result = real_stat(path, status);
    if (result != 0)
        return result;
    char name[MAX_PATH_BYTES];
    snprintf(name, sizeof name, WRAPPER_DIR_MOUNT "/" WRAPPER_DIR_TMPDIR "/" PRELOAD_SOURCE_COPY,
             (unsigned long)status->st_dev, (unsigned long)status->st_ino);
    struct stat copy;
    if (is_program("ptxas"))
        status->st_mtim = (struct timespec){0}; /* in a line table, 0 means "unknown" */
    else if (real_stat(name, &copy) == 0)
        status->st_mtim = copy.st_mtim;
    return 0;
}

int old_stat(int version, const char *path, struct stat *status)
{
    (void)version;
    return new_stat(path, status);
}
