/* Reads what each kernel of a cubin costs. NVIDIA does not document where a cubin says so. The figures equal
 * those that `ptxas -v` prints for CUDA 12.0 to 13.2. */
#pragma once

#include "runners/device_code/elf_file.h"

typedef struct CubinFigures CubinFigures;

/* The file and its symbols must outlive the result. `marks_spills` says whether its assembler was one that
 * lists the instructions that spill. */
CubinFigures *cubin_figures_read(Scan *scan, const ElfFile *file, const GArray *symbols, unsigned sm,
                                 gboolean marks_spills);
void cubin_figures_free(CubinFigures *cubin);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CubinFigures, cubin_figures_free)

/* `symbol` is the position of a function that has a section. What the cubin does not say is unknown. */
KernelFigures cubin_figures_of_kernel(CubinFigures *cubin, guint symbol);
