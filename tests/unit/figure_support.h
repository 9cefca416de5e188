/* Cells with kernels in memory, for tests of comparisons and performance regressions. */
#pragma once

#include "matrix/history/kernel_source.h"

/* The lists of some cells. */
typedef GHashTable FakeKernels;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FakeKernels, g_hash_table_unref)

FakeKernels *fake_kernels_new(void);
KernelSource fake_kernels_source(FakeKernels *kernels);

/* Adds a kernel of k.cu to the cell, for the cell's sm. It has 32 registers and no spills, and `figures`
 * changes that: "spills=48 registers=64 block_size=256 code_hash=2". */
Kernel *fake_kernels_add(FakeKernels *kernels, Cell *cell, const char *name, const char *figures);
/* As retention does. */
void fake_kernels_expire(FakeKernels *kernels, const Cell *cell);
