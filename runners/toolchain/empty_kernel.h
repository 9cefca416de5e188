/* Tests whether a toolkit, a host compiler and that compiler's C library work together. A table of versions
 * cannot tell: CUDA 12 cannot parse the headers of glibc 2.41, whichever gcc is used, and users patch
 * headers. */
#pragma once

#include "runners/toolchain/toolchains.h"

/* Compiles an empty kernel in the sandbox, unless the answer for exactly these files is cached. On failure,
 * returns a sentence with the C library's version and nvcc's first error, which the caller frees. Returns
 * NULL if the kernel compiles, or if no sandbox can be made, which is reported elsewhere. A failure is
 * `permanent` if the compiler refused a header or lacks one, and not if it was killed or could not use a
 * file. Several threads may call this at once. */
char *empty_kernel_explain(const ToolchainSettings *settings, const Toolkit *toolkit,
                           const Compiler *compiler, gboolean *permanent);
