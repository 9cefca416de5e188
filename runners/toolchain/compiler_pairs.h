/* Checks pairs of a toolkit and a host compiler. If a toolkit cannot use a compiler that was found on the
 * machine or in an image, that pair gets a fallback. A fallback is the compiler of the same name from
 * conda-forge, which has an older glibc of its own. Every other pair keeps the machine's compiler, and so the
 * machine's libraries. */
#pragma once

#include "runners/toolchain/catalog.h"
#include "runners/toolchain/toolchains.h"

typedef struct {
    const Toolkit *toolkit;
    const Compiler *compiler;
    ToolchainOrigin origin; /* the compiler's */
    const json_t *lock;     /* a lock that binds, so that no unpinned fallback may be used; or NULL */

    /* compiler_pairs_check sets these. With a fallback, or if the pair works as it is, there is no problem.
     */
    Compiler *fallback;
    char *problem;
    gboolean permanent;     /* see empty_kernel.h */
    gboolean needs_sandbox; /* the compiler is a clang, and conda-forge's works only in the sandbox */
    char *command;          /* the command that fixes the problem, or NULL if there is none */
    char *install_error;    /* why the fallback could not be installed, or NULL */
} CompilerPair;

/* An empty array of CompilerPair, which frees what compiler_pairs_check sets. */
GArray *compiler_pairs_new(void);
/* Installs the fallbacks that are missing, if the settings allow it. Blocks. */
void compiler_pairs_check(const ToolchainSettings *settings, GArray *pairs);
/* What to do about the pair's problem. The caller frees it. */
char *compiler_pair_advice(const CompilerPair *pair);
