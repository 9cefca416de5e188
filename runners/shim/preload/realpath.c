/* This library only makes an observed compile faster: see file_observer.h. gcc calls realpath for each place
 * where it looks for a system header, and glibc's realpath makes a system call for each part of the path. The
 * shim would have to look at every one of them. This realpath shows the shim the whole path once.
 *
 * It is linked with no C library, so that it loads with any version of glibc. */
#include "runners/shim/shim.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

char *resolve(const char *path, char *resolved) __asm__("realpath");
/* Programs that were built with _FORTIFY_SOURCE call this. */
char *resolve_checked(const char *path, char *resolved, size_t size) __asm__("__realpath_chk");

char *resolve(const char *path, char *resolved)
{
    int file = (int)syscall(SYS_openat, AT_FDCWD, path, O_PATH | O_CLOEXEC);
    if (file < 0)
        return NULL;
    char link[32], target[PATH_MAX];
    snprintf(link, sizeof link, "/proc/self/fd/%d", file);
    long length = syscall(SYS_readlinkat, SHIM_UNOBSERVED_DESCRIPTOR, link, target, sizeof target - 1);
    close(file);
    /* A pipe, for example, has no path. */
    if (length <= 0 || *target != '/') {
        errno = ENOENT;
        return NULL;
    }
    target[length] = '\0';
    return resolved ? memcpy(resolved, target, length + 1) : strdup(target);
}

char *resolve_checked(const char *path, char *resolved, size_t size)
{
    if (size < PATH_MAX)
        __builtin_trap();
    return resolve(path, resolved);
}
