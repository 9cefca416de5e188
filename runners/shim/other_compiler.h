/* Host compilers that a step calls without the cell's wrappers. In a sandbox the shim is mounted over each of
 * them, so that a call is recorded whatever name or path it uses. */
#pragma once

/* In the wrapper folder, this folder has each real compiler under the path that the shim covers. */
#define WRAPPER_DIR_OTHER_COMPILERS "compilers"
/* Links in the wrapper folder, to the cell's own C and C++ compilers if they are covered and must run from
 * their own place. */
#define WRAPPER_DIR_COVERED_CC "covered-cc"
#define WRAPPER_DIR_COVERED_CXX "covered-c++"
/* With the sandbox off there are only scripts on PATH. They give the shim this option and the compiler. */
#define SHIM_OTHER_OPTION "--heddle-other"

/* If the shim was started in place of such a compiler, runs it and exits. */
void other_compiler_run_if_called(char **arguments);
/* Puts those two back in their place, for this process and the programs that it starts. */
void other_compiler_uncover_own(void);
/* The file to run for a compiler's path: another one if the shim covers that path. */
const char *other_compiler_find_real(const char *path);
