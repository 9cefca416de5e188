/* heddle backup */
#include "daemon/store/backup.h"
#include "daemon/cli/api_client.h"
#include "daemon/cli/backup_temp_folder.h"
#include "daemon/cli/commands.h"
#include "daemon/config/config.h"
#include "runners/job/workspace.h"
#include "runners/system/file_tree.h"
#include "runners/system/fs.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* The files of a home that are outside the store, and that cannot be fetched or built again. */
static const char *const OTHER_FILES[] = {"config.yml", ADMIN_TOKEN_FILE, "quarantine"};

static gboolean copy_other_files(const char *home, const char *folder, GError **error)
{
    for (gsize i = 0; i < G_N_ELEMENTS(OTHER_FILES); i++) {
        g_autofree char *name = g_build_filename(home, OTHER_FILES[i], NULL);
        g_autofree char *from = realpath(name, NULL), *to = g_build_filename(folder, OTHER_FILES[i], NULL);
        if (from && !file_tree_copy(from, to, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean flush(const char *folder, GError **error)
{
    int descriptor = open(folder, O_RDONLY | O_CLOEXEC);
    gboolean flushed = (descriptor >= 0 && syncfs(descriptor) == 0) || fs_fail(error, "write", folder);
    if (descriptor >= 0)
        close(descriptor);
    return flushed;
}

static gboolean is_absent_or_empty(const char *path)
{
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    return folder ? !g_dir_read_name(folder) : !g_file_test(path, G_FILE_TEST_EXISTS);
}

/* The backup is made under a temporary name and then renamed, so `target` is never half a backup. */
static gboolean back_up(const char *home, const char *target, gboolean with_artifacts, GError **error)
{
    if (!is_absent_or_empty(target))
        return heddle_fail(error, HEDDLE_ERROR_CONFLICT, "%s exists already; name a new folder", target);
    g_autoptr(Store) store = store_open(home, STORE_READ_ONLY, error);
    if (!store)
        return FALSE;
    g_autoptr(BackupTempFolder) temp_folder = backup_temp_folder_new(target, error);
    return temp_folder && store_backup(store, temp_folder->path, with_artifacts, error) &&
           copy_other_files(home, temp_folder->path, error) && flush(temp_folder->path, error) &&
           (rename(temp_folder->path, target) == 0 || fs_fail(error, "make", target));
}

ExitStatus command_backup(int argc, char **argv, GError **error)
{
    gboolean no_artifacts = FALSE;
    const GOptionEntry options[] = {
        {"no-artifacts", 0, 0, G_OPTION_ARG_NONE, &no_artifacts, "Leave the cells' artifacts out", NULL},
        {0},
    };
    Usage usage = {"FOLDER",
                   "Copies this machine's home to a new folder, whether or not a daemon is building.\n"
                   "To restore it, start a daemon with a copy of that folder as its HEDDLE_HOME.",
                   1, 1, options};
    g_autoptr(Config) config = cli_parse(&usage, &argc, &argv, error) ? config_load(NULL, error) : NULL;
    if (!config)
        return EXIT_USAGE;
    /* A backup holds every credential and secret. */
    umask(0077);
    g_autofree char *target = g_canonicalize_filename(argv[1], NULL);
    if (!back_up(config->home, target, !no_artifacts, error))
        return EXIT_UNKNOWN;
    print_coloured(NULL, "backed up %s to %s\n", config->home, target);
    return EXIT_PASSED;
}
