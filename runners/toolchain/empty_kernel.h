/* Whether a toolkit, a host compiler and that compiler's C library work together. No table can say: CUDA 12
 * cannot parse the headers of glibc 2.41, whichever gcc is used, and users patch headers. */
#pragma once

#include "runners/toolchain/toolchains.h"

/* Compiles an empty kernel in the sandbox, unless the answer for these very files is kept. Returns a sentence
 * with the C library's version and nvcc's first error, which the caller frees. Returns NULL if the kernel
 * compiles, or if no sandbox can be made, which is reported elsewhere. A failure is
 * `lasting` if the compiler refused the headers, and not if it was killed or broke down. Threads may call
 * this side by side. */
char *empty_kernel_explain(const ToolchainSettings *settings, const Toolkit *toolkit,
                           const Compiler *compiler, gboolean *permanent);
