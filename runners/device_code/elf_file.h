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
/* By its index in the file, which counts from 1. NULL if there is no such section. */
const ElfSection *elf_file_section_at(const ElfFile *file, guint64 index);

typedef struct {
    GElf_Sym entry;
    const char *name; /* NULL if it is damaged */
    guint section;    /* the index of a section that the file has, or 0 */
} ElfSymbol;

/* An ElfSymbol for each entry of the table of symbols. NULL if there is no table, or if it is damaged. */
GArray *elf_file_read_symbols(const ElfFile *file);
/* NULL if it has none. */
const ElfSection *elf_file_find_symbol_table(const ElfFile *file);
