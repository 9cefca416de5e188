/* Measuring every result after each cell would take longer than a small cell. So a file holds the bytes that
 * were last measured, plus those stored since. The results are measured again when that sum is too large. */
#include "runners/job/cache/result_eviction.h"

#include "runners/job/cache/cache_folder.h"
#include "runners/job/workspace.h"
#include "runners/system/fs.h"

#include <errno.h>
#include <fcntl.h>
#include <gio/gio.h>
#include <glib/gstdio.h>
#include <sys/file.h>

#define USED_BYTES_FILE "cells-size"

static gint64 disk_usage(const char *path)
{
    g_autoptr(GFile) file = g_file_new_for_path(path);
    guint64 used = 0;
    g_file_measure_disk_usage(file, G_FILE_MEASURE_NONE, NULL, NULL, NULL, &used, NULL, NULL, NULL);
    return (gint64)used;
}

static int compare_ages(gconstpointer a, gconstpointer b)
{
    GStatBuf first = {0}, second = {0};
    g_stat(*(char *const *)a, &first);
    g_stat(*(char *const *)b, &second);
    return (first.st_mtime < second.st_mtime) - (first.st_mtime > second.st_mtime);
}

/* Returns the bytes that are left in use. */
static gint64 evict(const char *folder, const char *entry, gint64 max_bytes)
{
    g_autofree char *own = g_path_get_dirname(entry);
    gint64 used = disk_usage(own);
    if (used > max_bytes) {
        /* An empty folder hides another scope's older result. */
        workspace_remove(entry);
        g_mkdir(entry, 0700);
        used = disk_usage(own);
    }
    g_auto(GStrv) commits = fs_glob(folder, CACHE_SCOPES "/*/" CACHE_CELLS "/*");
    qsort(commits, g_strv_length(commits), sizeof *commits, compare_ages);
    int kept = 1;
    gboolean full = FALSE;
    for (GStrv commit = commits; *commit; commit++) {
        if (g_str_equal(*commit, own))
            continue;
        gint64 bytes = full ? 0 : disk_usage(*commit);
        full = full || used + bytes > max_bytes || ++kept > RESULT_MAX_COMMITS;
        if (full)
            workspace_remove(*commit);
        else
            used += bytes;
    }
    return used;
}

void result_eviction_after_store(const char *folder, const char *entry, gboolean is_new_commit,
                                 gint64 max_bytes)
{
    g_autofree char *path = g_build_filename(folder, USED_BYTES_FILE, NULL);
    int file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    gint64 used = 0;
    gboolean known = TEMP_FAILURE_RETRY(flock(file, LOCK_EX)) == 0 && !is_new_commit &&
                     pread(file, &used, sizeof used, 0) == sizeof used;
    used += disk_usage(entry);
    if (!known || used > max_bytes)
        used = evict(folder, entry, max_bytes);
    if (pwrite(file, &used, sizeof used, 0) != sizeof used)
        g_unlink(path);
    close(file);
}
