#include "runners/shim/path_state.h"

#include "runners/shim/shim.h"
#include "runners/shim/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *own_folder(void)
{
    static const char *folder;
    if (!folder && !(folder = getcwd(NULL, 0)))
        die("its working directory");
    return folder;
}

const char *path_state_shorten(const char *path)
{
    const char *folder = own_folder();
    if (strcmp(path, folder) == 0)
        return ".";
    size_t length = strlen(folder);
    if (starts_with(path, folder) && path[length] == '/' && path[length + 1] && path[length + 1] != '/')
        path += length + 1;
    while (starts_with(path, "./") && path[2] && path[2] != '/')
        path += 2;
    return path;
}

const char *path_state_make_absolute(const char *path)
{
    return *path == '/' ? path : format("%s/%s", own_folder(), path);
}

static char *list_entries(const char *path)
{
    Set names = {0};
    DIR *folder = opendir(path);
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        set_add(&names, format("%s/", entry->d_name));
    if (folder)
        closedir(folder);
    return set_to_text(&names).data;
}

/* Heddle's own programs in the toolkit view are written anew on each machine, and the key has their version.
 * A toolchain's files are hard links into a package cache, so each install moves their change time.
 * Machines with the same packages agree only on the modification time. */
static char *describe_times(const PathState *state)
{
    static const char *view;
    if (!view && !(view = realpath(in_wrapper_dir(WRAPPER_DIR_VIEW), NULL)))
        die(WRAPPER_DIR_VIEW);
    if (starts_with(state->real_path, view))
        return "";
    bool by_modification = starts_with(state->real_path, WRAPPER_DIR_MOUNT "/") ||
                           access(in_wrapper_dir(WRAPPER_DIR_SHARED_CACHE), F_OK) == 0;
    struct timespec time = by_modification ? state->status.st_mtim : state->status.st_ctim;
    return format("%ld.%ld", (long)time.tv_sec, time.tv_nsec);
}

PathState path_state_read(const char *path, PathDetail detail)
{
    int file = open(path, O_PATH | O_CLOEXEC);
    if (file < 0)
        return (PathState){.description = errno == ENOENT ? "" : format("error %d", errno)};
    /* This takes fewer system calls than realpath. */
    char link[32], target[PATH_MAX];
    snprintf(link, sizeof link, "/proc/self/fd/%d", file);
    ssize_t length = readlink(link, target, sizeof target);
    PathState state = {.real_path = format("%.*s", length > 0 ? (int)length : 0, target)};
    fstat(file, &state.status);
    close(file);
    mode_t mode = state.status.st_mode;
    const char *more = detail == DETAIL_TIMES     ? describe_times(&state)
                       : detail == DETAIL_ENTRIES ? list_entries(path)
                                                  : "";
    state.description =
        format("%o %ld %s\n%s", mode & (S_IFMT | S_IRUSR | S_IXUSR),
               S_ISREG(mode) ? (long)state.status.st_size : 0, path_state_shorten(state.real_path), more);
    return state;
}
