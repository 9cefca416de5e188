#include "runners/job/env/compile_cache.h"

#include "runners/job/cache/cache_folder.h"
#include "runners/job/cache/cache_key.h"
#include "runners/job/env/wrapper_dir.h"
#include "runners/job/workspace.h"
#include "runners/sandbox/host_program.h"
#include "runners/shim/shim.h"

#include <gio/gio.h>

/* In an image, the folder of the wrapper folder that holds ccache and its libraries. */
#define CCACHE_FILES "ccache-files"

/* The shim does its own checks of file times and time macros. */
static const char SETTINGS[] = "compiler_check = none\n"
                               "compiler_type = gcc\n"
                               "depend_mode = true\n"
                               "hash_dir = false\n"
                               "inode_cache = false\n"
                               "sloppiness = time_macros, include_file_mtime, include_file_ctime\n";
static const char FAKE_COMPILER[] =
    "#!/bin/sh\n"
    "[ -f files.new ] && /bin/ln -f entry.new entry && exec /bin/ln -f files.new files\n";

char *compile_cache_find_program(const Sandbox *sandbox)
{
    g_autofree char *found = g_find_program_in_path("ccache");
    g_autofree char *real = found ? realpath(found, NULL) : NULL;
    return real && (sandbox_root(sandbox)->folder || sandbox_shows(sandbox, real)) ? g_steal_pointer(&real)
                                                                                   : NULL;
}

/* Every root has the machine's ccache, so that all cells of a project share one format of its folder. */
static gboolean provide_program(const CellEnv *env, const char *ccache, GError **error)
{
    g_autoptr(GFile) link = g_file_new_build_filename(env->wrapper_dir, WRAPPER_DIR_CCACHE, NULL);
    if (!sandbox_root(env->sandbox)->folder)
        return g_file_make_symbolic_link(link, ccache, NULL, error);
    g_auto(GStrv) words = host_program_mount(env->sandbox, ccache, WRAPPER_DIR_MOUNT "/" CCACHE_FILES);
    g_autoptr(GString) script = g_string_new("#!/bin/sh\nexec");
    for (GStrv word = words; *word; word++) {
        g_autofree char *quoted = g_shell_quote(*word);
        g_string_append_printf(script, " %s", quoted);
    }
    g_string_append(script, " \"$@\"\n");
    g_autofree char *mount_point = g_build_filename(env->wrapper_dir, CCACHE_FILES, NULL);
    return workspace_make_folder(mount_point, error) &&
           wrapper_dir_write_file(env, WRAPPER_DIR_CCACHE, script->str, error);
}

static gboolean write_files(const CellEnv *env, const char *ccache, GError **error)
{
    const Job *job = env->job;
    g_autofree char *settings =
        g_strdup_printf("%smax_size = %" G_GINT64_FORMAT "Ki\n", SETTINGS,
                        MAX(1, job->cache.size / 100 * CACHE_PERCENT_FOR_COMPILES / 1024));
    g_autofree char *key = cache_key_of_compiles(job);
    return provide_program(env, ccache, error) &&
           wrapper_dir_write_file(env, WRAPPER_DIR_CCACHE_SETTINGS, settings, error) &&
           wrapper_dir_write_file(env, WRAPPER_DIR_FAKE_COMPILER, FAKE_COMPILER, error) &&
           wrapper_dir_write_file(env, WRAPPER_DIR_CACHE_KEY, key, error) &&
           (!job->cache.node_folder || wrapper_dir_write_file(env, WRAPPER_DIR_SHARED_CACHE, "", error)) &&
           (job->cache.reuse_compiles || wrapper_dir_write_file(env, WRAPPER_DIR_REFRESH, "", error));
}

static gboolean mount_scope(CellEnv *env, MountKind kind, const char *folder, int number, GError **error)
{
    g_autofree char *name =
        number ? g_strdup_printf(WRAPPER_DIR_EXTRA_CACHE, number) : g_strdup(WRAPPER_DIR_CACHE);
    g_autofree char *inside = g_build_filename(WRAPPER_DIR_MOUNT, name, NULL);
    g_autofree char *mount_point = g_build_filename(env->wrapper_dir, name, NULL);
    sandbox_mount(env->sandbox, kind, folder, inside);
    return workspace_make_folder(mount_point, error);
}

gboolean compile_cache_attach(CellEnv *env, GError **error)
{
    const Job *job = env->job;
    /* With no sandbox, paths differ from cell to cell, and so would what is compiled. */
    if (job->kind != JOB_BUILD || !job->cache.size || !job->sandbox.enabled)
        return TRUE;
    g_autofree char *ccache = compile_cache_find_program(env->sandbox);
    if (!ccache)
        return TRUE;
    int mounted = 0;
    for (GStrv scope = job->cache.scopes; *scope; scope++) {
        g_autofree char *folder = cache_folder_path(&job->cache, *scope, CACHE_COMPILES);
        gboolean own = job->cache.writes && scope == job->cache.scopes;
        gboolean usable = own ? workspace_make_folder(folder, NULL) : g_file_test(folder, G_FILE_TEST_IS_DIR);
        if (usable && !mount_scope(env, own ? MOUNT_WRITABLE : MOUNT_READ_ONLY, folder, mounted++, error))
            return FALSE;
    }
    env->cached = TRUE;
    return write_files(env, ccache, error);
}
