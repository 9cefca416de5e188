#include "runners/system/file_tree.h"

#include "matrix/model/error.h"
#include "runners/system/fs.h"
#include "runners/system/spawn.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* A cp that outlived its job would write into a folder that has already been cleared. */
static gboolean end_with_parent(G_GNUC_UNUSED gconstpointer context)
{
    return prctl(PR_SET_PDEATHSIG, SIGKILL) == 0;
}

static gboolean run_tool(const char **line, GError **error)
{
    int output = memfd_create("output", MFD_CLOEXEC);
    if (output < 0)
        return fs_fail(error, "start", line[0]);
    const SpawnFile files[] = {{output, STDOUT_FILENO}, {output, STDERR_FILENO}};
    GPid child =
        spawn_start(&(SpawnRequest){line, NULL, files, G_N_ELEMENTS(files), end_with_parent, NULL}, error);
    int status = -1;
    if (child > 0 && (TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) != child || status != 0)) {
        char text[3 * PATH_MAX] = "";
        if (pread(output, text, sizeof text - 1, 0) > 0)
            heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "%.*s", (int)strcspn(text, "\n"), text);
        else
            heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "%s failed with no message", line[0]);
    }
    close(output);
    return status == 0;
}

gboolean file_tree_copy(const char *from, const char *to, GError **error)
{
    return run_tool((const char *[]){"cp", "-a", "--reflink=auto", "-T", "--", from, to, NULL}, error);
}

void file_tree_remove(const char *folder)
{
    /* Starting rm costs more than most removals, but only rm handles paths of any length. */
    fs_remove(folder, NULL);
    struct stat status;
    if (lstat(folder, &status) != 0 && errno == ENOENT)
        return;
    const char *removal[] = {"rm", "-rf", "--", folder, NULL};
    if (!run_tool(removal, NULL)) {
        run_tool((const char *[]){"chmod", "-R", "u+rwX", "--", folder, NULL}, NULL);
        run_tool(removal, NULL);
    }
}
