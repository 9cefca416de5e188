/* Writes a cell's wrapper folder, which steps see as /opt/heddle. It holds scripts that run the cell's
 * compilers under their usual names, and the files for cross-compiling. */
#pragma once

#include "runners/job/env/cell_env.h"

#define WRAPPER_DIR_CMAKE_TOOLCHAIN "cross.cmake"
#define WRAPPER_DIR_MESON_CROSS "cross.meson"
#define WRAPPER_DIR_EMULATOR "emulate" /* in bin/ */

gboolean wrapper_dir_write(const CellEnv *env, GError **error);
gboolean wrapper_dir_write_file(const CellEnv *env, const char *name, const char *text, GError **error);
/* Writes bin/NAME, which has the shim run a host compiler. `option` says which kind it is. `flags` may be
 * NULL. */
gboolean wrapper_dir_write_shim_call(const CellEnv *env, const char *name, const char *option,
                                     const char *program, GStrv flags, GError **error);

/* Whether this is one of the usual names, under which bin/ always has the cell's compiler. */
gboolean wrapper_dir_has_compiler(const Compiler *compiler, const char *name);
/* The name of the cell's C or C++ compiler in bin/ of the wrapper folder. */
const char *wrapper_dir_compiler_name(const Compiler *compiler, gboolean cxx);
/* The path of the program that runs the other CPU's code, or NULL if there is none. The caller frees it. */
char *wrapper_dir_find_emulator(const CellEnv *env);
