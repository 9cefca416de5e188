/* Writes a cell's wrapper folder, which steps see as /opt/heddle. It holds scripts that run the cell's
 * compilers under their usual names, and the files for cross-compiling. */
#pragma once

#include "runners/job/env/cell_env.h"

#define WRAPPER_DIR_CMAKE_TOOLCHAIN "cross.cmake"
#define WRAPPER_DIR_MESON_CROSS "cross.meson"
#define WRAPPER_DIR_EMULATOR "emulate" /* in bin/ */

gboolean wrapper_dir_write(const CellEnv *env, GError **error);
gboolean wrapper_dir_write_file(const CellEnv *env, const char *name, const char *text, GError **error);

/* The name of the cell's C or C++ compiler in bin/ of the wrapper folder. */
const char *wrapper_dir_compiler_name(const Compiler *compiler, gboolean cxx);
/* The path of the program that runs the other CPU's code, or NULL if there is none. The caller frees it. */
char *wrapper_dir_find_emulator(const CellEnv *env);
