/* Gives a stage's shim the compiles in those scopes of the project's cache that its job may read. */
#pragma once

#include "runners/job/env/cell_env.h"

/* The path of ccache, or NULL if there is none that a sandbox would show. The caller frees it. */
char *compile_cache_find_program(const Sandbox *sandbox);

/* Sets `stage->cached` if the job is to use the cache and can. Call it before wrapper_dir_write. */
gboolean compile_cache_attach(CellEnv *env, GError **error);
