#include "runners/job/cmake_trees.h"

#include "runners/system/fs.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#define CACHE "CMakeCache.txt"
#define STATE "CMakeFiles"
#define MAX_CACHE_BYTES (16 << 20)

/* With CMP0170, a dependency that the fetch did not bring is an error, and not an empty folder. In a cache,
 * the last entry of a name counts. */
static const char OFFLINE[] = "FETCHCONTENT_FULLY_DISCONNECTED:BOOL=ON\n"
                              "CMAKE_POLICY_DEFAULT_CMP0170:STRING=NEW\n";
/* What CMake generates beside each CMakeFiles folder. */
static const char *const GENERATED[] = {
    "Makefile",    "build.ninja",         "compile_commands.json", ".ninja_log",
    ".ninja_deps", "cmake_install.cmake", "CTestTestfile.cmake",   NULL};
/* From CMake 3.30, FetchContent notes in these folders of CMakeFiles what it has downloaded. */
static const char *const DOWNLOAD_STAMPS[] = {"fc-stamp", "fc-tmp", NULL};

static gboolean is_folder(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static GStrv list_entries(const char *folder)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));)
        g_strv_builder_add(names, name);
    return g_strv_builder_end(names);
}

static gboolean remove_entry(const char *folder, const char *name, GError **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return fs_remove(path, error);
}

static gboolean remove_state(const char *folder, GError **error)
{
    g_autofree char *state = g_build_filename(folder, STATE, NULL);
    if (!is_folder(state))
        return TRUE;
    g_auto(GStrv) names = list_entries(state);
    for (GStrv name = names; *name; name++)
        if (!g_strv_contains(DOWNLOAD_STAMPS, *name) && !remove_entry(state, *name, error))
            return FALSE;
    for (const char *const *name = GENERATED; *name; name++)
        if (!remove_entry(folder, *name, error))
            return FALSE;
    return TRUE;
}

/* The text of the folder's cache, if CMake wrote it there. One that came with the sources names another
 * folder. */
static char *read_cache(const char *folder, const char *seen, struct stat *status)
{
    g_autofree char *path = g_build_filename(folder, CACHE, NULL);
    g_autofree char *own_line = g_strdup_printf("\nCMAKE_CACHEFILE_DIR:INTERNAL=%s\n", seen);
    g_autofree char *text = NULL;
    if (lstat(path, status) != 0 || !S_ISREG(status->st_mode) || status->st_size > MAX_CACHE_BYTES ||
        !g_file_get_contents(path, &text, NULL, NULL) || !strstr(text, own_line))
        return NULL;
    return g_steal_pointer(&text);
}

/* The file keeps its time, since a newer cache would make the build configure again. */
static gboolean write_cache(const char *folder, const char *kept, const struct stat *status, GError **error)
{
    g_autofree char *path = g_build_filename(folder, CACHE, NULL);
    g_autofree char *text = g_strconcat(kept, OFFLINE, NULL);
    return g_file_set_contents(path, text, -1, error) &&
           (utimensat(AT_FDCWD, path, (struct timespec[]){status->st_atim, status->st_mtim}, 0) == 0 ||
            fs_fail(error, "write", path));
}

static gboolean prepare_below(const CmakeTreeSearch *search, gboolean in_reset_tree, GPtrArray *reset,
                              GError **error)
{
    struct stat status;
    g_autofree char *cache = read_cache(search->folder, search->seen, &status);
    /* FetchContent downloads through a small project of its own, which has no toolchain. Without its state,
     * it would download again. */
    if (cache && g_str_has_suffix(search->seen, "-subbuild"))
        return TRUE;
    if (cache && !write_cache(search->folder, search->keep_configuration ? cache : "", &status, error))
        return FALSE;
    if (cache && !search->keep_configuration) {
        in_reset_tree = TRUE;
        g_ptr_array_add(reset, g_strdup(search->seen));
    }
    if (in_reset_tree && !remove_state(search->folder, error))
        return FALSE;

    g_auto(GStrv) names = list_entries(search->folder);
    for (GStrv name = names; *name; name++) {
        g_autofree char *folder = g_build_filename(search->folder, *name, NULL);
        g_autofree char *seen = g_build_filename(search->seen, *name, NULL);
        if (is_folder(folder) && !g_str_equal(*name, ".git") &&
            !prepare_below(&(CmakeTreeSearch){folder, seen, search->keep_configuration}, in_reset_tree, reset,
                           error))
            return FALSE;
    }
    return TRUE;
}

gboolean cmake_trees_prepare(const CmakeTreeSearch *search, GPtrArray *reset, GError **error)
{
    return prepare_below(search, FALSE, reset, error);
}
