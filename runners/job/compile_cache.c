#include "runners/job/compile_cache.h"

#include "runners/job/cache_folder.h"
#include "runners/job/identity.h"
#include "runners/job/kit.h"
#include "runners/job/workspace.h"
#include "runners/shim/shim.h"

#include <gio/gio.h>

/* The shim checks times and the macros that hold them for itself. */
static const char SETTINGS[] = "compiler_check = none\n"
                               "compiler_type = gcc\n"
                               "depend_mode = true\n"
                               "hash_dir = false\n"
                               "inode_cache = false\n"
                               "sloppiness = time_macros, include_file_mtime, include_file_ctime\n";
static const char DEPOSIT[] =
    "#!/bin/sh\n"
    "[ -f files.new ] && /bin/ln -f entry.new entry && exec /bin/ln -f files.new files\n";

char *compile_cache_find_program(const Sandbox *sandbox)
{
    g_autofree char *found = g_find_program_in_path("ccache");
    g_autofree char *real = found ? realpath(found, NULL) : NULL;
    return real && sandbox_shows(sandbox, real) ? g_steal_pointer(&real) : NULL;
}

static gboolean write_files(const Stage *stage, const char *ccache, GError **error)
{
    const Job *job = stage->job;
    g_autofree char *settings =
        g_strdup_printf("%smax_size = %" G_GINT64_FORMAT "Ki\n", SETTINGS,
                        MAX(1, job->cache.size / 100 * CACHE_PERCENT_FOR_COMPILES / 1024));
    g_autofree char *identity = identity_of_compiles(job);
    g_autoptr(GFile) program = g_file_new_build_filename(stage->kit, KIT_CCACHE, NULL);
    return g_file_make_symbolic_link(program, ccache, NULL, error) &&
           kit_write_file(stage, KIT_CCACHE_SETTINGS, settings, error) &&
           kit_write_file(stage, KIT_DEPOSIT, DEPOSIT, error) &&
           kit_write_file(stage, KIT_IDENTITY, identity, error) &&
           (job->cache.reuse_compiles || kit_write_file(stage, KIT_REFRESH, "", error));
}

static gboolean mount_scope(Stage *stage, MountKind kind, const char *folder, int number, GError **error)
{
    g_autofree char *name = number ? g_strdup_printf(KIT_FURTHER_CACHE, number) : g_strdup(KIT_CACHE);
    g_autofree char *inside = g_build_filename(KIT_MOUNT, name, NULL);
    g_autofree char *place = g_build_filename(stage->kit, name, NULL);
    sandbox_mount(stage->sandbox, kind, folder, inside);
    return workspace_make_folder(place, error);
}

gboolean compile_cache_attach(Stage *stage, GError **error)
{
    const Job *job = stage->job;
    /* With no sandbox, paths differ from cell to cell, and so would what is compiled. */
    if (job->kind != JOB_BUILD || !job->cache.size || !job->sandbox.enabled)
        return TRUE;
    g_autofree char *ccache = compile_cache_find_program(stage->sandbox);
    if (!ccache)
        return TRUE;
    int mounted = 0;
    for (GStrv scope = job->cache.scopes; *scope; scope++) {
        g_autofree char *folder = cache_folder_path(&job->cache, *scope, CACHE_COMPILES);
        gboolean own = job->cache.writes && scope == job->cache.scopes;
        gboolean usable = own ? workspace_make_folder(folder, NULL) : g_file_test(folder, G_FILE_TEST_IS_DIR);
        if (usable && !mount_scope(stage, own ? MOUNT_WRITABLE : MOUNT_READ_ONLY, folder, mounted++, error))
            return FALSE;
    }
    stage->cached = TRUE;
    return write_files(stage, ccache, error);
}
