/* Runs a bash script that tries a toolkit with a compiler, in a sandbox like that of a step. */
#pragma once

#include "runners/toolchain/toolchains.h"

/* The script starts in an empty folder. $root is the toolkit's folder, $headers its headers in there, $target
 * its native target, and "$@" the C++ compiler with its flags. Returns what the script printed, which the
 * caller frees, or NULL if it could not start or did not exit with 0. */
char *pair_probe_run(const ToolchainSettings *settings, const char *script, const Toolkit *toolkit,
                     const Compiler *compiler);

/* The key of the script's answer in the probe cache. The caller frees it. */
char *pair_probe_key(const ToolchainSettings *settings, const char *script, const Toolkit *toolkit,
                     const Compiler *compiler);
