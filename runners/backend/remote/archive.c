#include "runners/backend/remote/archive.h"

#include "matrix/model/error.h"
#include "runners/job/workspace.h"
#include "runners/sandbox/supervise.h"
#include "runners/system/fs.h"
#include "runners/system/subprocess.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

static gboolean run(const char *const *line, GError **error)
{
    if (supervise_is_cancelled())
        return heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "stopped");
    g_autofree char *output =
        subprocess_run_with(line, (char *[]){"PATH=/usr/bin:/bin", "LC_ALL=C", NULL}, 0, error);
    return output != NULL;
}

gboolean archive_pack(const char *folder, const char *archive, GError **error)
{
    /* The POSIX format keeps nanoseconds, by which make and ninja tell what is up to date. */
    const char *line[] = {"/bin/tar",
                          "--create",
                          "--format=posix",
                          "--sparse",
                          "--use-compress-program=gzip -1",
                          "--force-local",
                          "--file",
                          archive,
                          "--directory",
                          folder,
                          ".",
                          NULL};
    if (run(line, NULL))
        return TRUE;
    /* A step may have left files that their owner cannot read. */
    run((const char *[]){"/bin/chmod", "-R", "u+rX", "--", folder, NULL}, NULL);
    return run(line, error);
}

gboolean archive_pack_once(const char *folder, const char *archive, GError **error)
{
    g_autofree char *draft = g_strconcat(archive, ".new", NULL);
    int lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (lock < 0)
        return fs_fail(error, "read", folder);
    gboolean packed =
        (flock(lock, LOCK_EX) == 0 || fs_fail(error, "lock", folder)) &&
        (access(archive, F_OK) == 0 || (archive_pack(folder, draft, error) &&
                                        (rename(draft, archive) == 0 || fs_fail(error, "make", archive))));
    close(lock);
    return packed;
}

gboolean archive_unpack(const char *archive, const char *folder, GError **error)
{
    const char *line[] = {"/bin/tar",
                          "--extract",
                          "--gzip",
                          "--preserve-permissions",
                          "--no-same-owner",
                          "--warning=no-timestamp",
                          "--force-local",
                          "--file",
                          archive,
                          "--directory",
                          folder,
                          NULL};
    workspace_remove(folder);
    gboolean unpacked = workspace_make_root(folder, error) && run(line, error);
    unlink(archive);
    return unpacked;
}
