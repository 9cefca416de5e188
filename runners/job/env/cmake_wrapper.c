#include "runners/job/env/cmake_wrapper.h"

#include "runners/job/env/wrapper_dir.h"
#include "runners/job/workspace.h"
#include "runners/shim/downloads/downloads.h"
#include "runners/system/fs.h"

#include <gio/gio.h>

#define LIBRARY "downloads.so"
/* In the home, so that it goes into every cell with the rest of what was fetched. */
#define DOWNLOADS ".cmake-downloads"

static char *find_cmake(const CellEnv *env)
{
    const PackageSet *packages = env->job->inventory->packages;
    return packages && fs_exists(packages->root, "bin/cmake")
               ? g_build_filename(env->paths.packages, "bin/cmake", NULL)
               : sandbox_find_program(env->sandbox, "cmake");
}

static gboolean write_library(const CellEnv *env, GError **error)
{
    g_autoptr(GBytes) library = g_resources_lookup_data("/heddle/build/" LIBRARY, 0, error);
    g_autofree char *path = g_build_filename(env->wrapper_dir, LIBRARY, NULL);
    return library &&
           g_file_set_contents_full(path, g_bytes_get_data(library, NULL), (gssize)g_bytes_get_size(library),
                                    G_FILE_SET_CONTENTS_NONE, 0700, error);
}

static char *quote_path(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return g_shell_quote(path);
}

gboolean cmake_wrapper_write(const CellEnv *env, GError **error)
{
    g_autofree char *found = env->recipe->fetch ? find_cmake(env) : NULL;
    gboolean recording = env->job->kind == JOB_FETCH;
    g_autofree char *recorded = g_build_filename(env->workspace, WORKSPACE_HOME, DOWNLOADS, NULL);
    if (!found || (!recording && !g_file_test(recorded, G_FILE_TEST_IS_DIR)))
        return TRUE;
    g_autofree char *cmake = g_shell_quote(found);
    g_autofree char *library = quote_path(env->paths.wrapper_dir, LIBRARY);
    g_autofree char *folder = quote_path(env->paths.home, DOWNLOADS);
    g_autofree char *script = g_strdup_printf(
        "#!/bin/sh\nexport %s=%s LD_PRELOAD=%s\"${LD_PRELOAD:+:$LD_PRELOAD}\"\nexec %s \"$@\"\n",
        recording ? DOWNLOADS_RECORD : DOWNLOADS_REPLAY, folder, library, cmake);
    return write_library(env, error) && wrapper_dir_write_file(env, "bin/cmake", script, error);
}
