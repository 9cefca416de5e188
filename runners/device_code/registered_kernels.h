/* Finds the kernels that a relocatable object registers with the CUDA runtime. This is the only way to learn
 * the kernels of code for link-time optimisation, if there is no PTX beside it. */
#pragma once

#include "runners/device_code/elf_file.h"

/* The kernels' symbols, which point into the file. NULL unless all of them were found. */
GPtrArray *registered_kernels_find(Scan *scan, const ElfFile *object);
