/* Hashes the machine code of a cubin's kernels. A kernel's hash covers its instructions, the constants that
 * the compiler took out of them, and the same of each function that it reaches through relocations or may
 * reach through a pointer. It does not cover names, line tables or the order of the functions. */
#pragma once

#include "runners/device_code/elf_file.h"

typedef struct CodeHashes CodeHashes;

/* The file must outlive the result. */
CodeHashes *code_hashes_new(Scan *scan, const ElfFile *file, const GArray *symbols);
void code_hashes_free(CodeHashes *hashes);

/* `section` is the index of the kernel's code. Returns 0 past the scan's limit. */
guint64 code_hashes_of_kernel(CodeHashes *hashes, guint section);
