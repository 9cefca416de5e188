/* Sets up the compile cache for a cell: mounts the scopes that the job may read, where the shim finds
 * them. */
#pragma once

#include "runners/job/env/cell_env.h"

/* The path of ccache, or NULL if there is none that a sandbox would show. The caller frees it. */
char *compile_cache_find_program(const Sandbox *sandbox);

/* Sets `env->cached` if the job should use the cache and can. Call it before wrapper_dir_write. */
gboolean compile_cache_attach(CellEnv *env, GError **error);
