#include "runners/job/build_start.h"

#include <sys/stat.h>

/* An empty file. Its modification time stays the same when the workspace goes to another node. */
#define MARK "build-start"

void build_start_mark(const char *workspace)
{
    g_autofree char *path = g_build_filename(workspace, MARK, NULL);
    g_file_set_contents_full(path, "", 0, G_FILE_SET_CONTENTS_NONE, 0600, NULL);
}

gint64 build_start_read(const char *workspace)
{
    g_autofree char *path = g_build_filename(workspace, MARK, NULL);
    struct stat status;
    return stat(path, &status) == 0 ? status.st_mtim.tv_sec * 1000000000 + status.st_mtim.tv_nsec : 0;
}
