/* An ELF file in memory, for the CPU or for the GPU. */
#pragma once

#include "runners/device_code/scan.h"

#include <gelf.h>

typedef struct {
    const char *name;
    GElf_Shdr header;
    Elf_Scn *handle;
    Span bytes; /* empty if the section has none in the file */
} ElfSection;

typedef struct {
    Elf *handle;
    GElf_Ehdr header;
    GPtrArray *sections; /* ElfSection */
} ElfFile;

/* NULL if the file is damaged, is cut short or has no table of sections. The bytes must outlive the result.
 */
ElfFile *elf_file_open(Span bytes);
void elf_file_free(ElfFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ElfFile, elf_file_free)

/* The bytes of the first section with this name; none if there is no such section. */
Span elf_file_find_section(const ElfFile *file, const char *name);
/* NULL if it has none. */
const ElfSection *elf_file_find_symbol_table(const ElfFile *file);
