/* Host compilers that a step calls without the cell's wrappers. In a sandbox the shim is mounted over each of
 * them, so that a call is recorded whatever name or path it uses. */
#pragma once

/* In the wrapper folder, this folder has each real compiler under the path that the shim covers. */
#define WRAPPER_DIR_OTHER_COMPILERS "compilers"
/* With the sandbox off there are only scripts on PATH. They give the shim this option and the compiler. */
#define SHIM_OTHER_OPTION "--heddle-other"

/* If the shim was started in place of such a compiler, runs it and exits. */
void other_compiler_run_if_called(char **arguments);
/* The file to run for a compiler's path: another one if the shim covers that path. */
const char *other_compiler_find_real(const char *path);
