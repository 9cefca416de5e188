/* Host compilers that a step calls without the cell's wrappers. In a sandbox the shim is mounted over each of
 * them, so that a call is recorded whatever name or path it uses. */
#pragma once

/* In the wrapper folder, this folder has each real compiler under the path that the shim covers. */
#define WRAPPER_DIR_OTHER_COMPILERS "compilers"
/* Links in the wrapper folder, to the cell's own C and C++ compilers if they are covered and must run from
 * their own place. */
#define WRAPPER_DIR_COVERED_CC "covered-cc"
#define WRAPPER_DIR_COVERED_CXX "covered-c++"
/* Nothing can be covered with the sandbox off, and most compilers cannot where a step can make no namespace.
 * This folder of the wrapper folder then has an empty file under the path of each uncovered compiler, and the
 * build step loads the library of preload/redirect.c, which is in the toolkit view. */
#define WRAPPER_DIR_UNCOVERED "uncovered"
#define VIEW_REDIRECT ".heddle-redirect.so"
/* That library, and scripts on PATH with the sandbox off, give the shim this option and the compiler. */
#define SHIM_OTHER_OPTION "--heddle-other"

/* Takes that library out of LD_PRELOAD, so that the shim can start the real compilers. */
void other_compiler_stop_redirecting(void);
/* If the shim was started in place of such a compiler, runs it and exits. */
void other_compiler_run_if_called(char **arguments);
/* Puts those two back in their place, for this process and the programs that it starts. */
void other_compiler_uncover_own(void);
/* The file to run for a compiler's path: another one if the shim covers that path. */
const char *other_compiler_find_real(const char *path);
