#include "runners/device_code/elf_file.h"

#include "matrix/model/each.h"

void elf_file_free(ElfFile *file)
{
    elf_end(file->handle);
    g_ptr_array_unref(file->sections);
    g_free(file);
}

static gboolean add_section(ElfFile *file, Elf_Scn *handle, size_t names, Span bytes)
{
    ElfSection *section = g_new0(ElfSection, 1);
    g_ptr_array_add(file->sections, section);
    section->handle = handle;
    const GElf_Shdr *header = gelf_getshdr(handle, &section->header);
    if (!header || !(section->name = elf_strptr(file->handle, names, header->sh_name)))
        return FALSE;
    /* A relocatable cubin has types of its own for shared and global memory, with a size but no bytes. */
    return header->sh_type == SHT_NOBITS ||
           span_slice(bytes, header->sh_offset, header->sh_size, &section->bytes) ||
           header->sh_type >= SHT_LOPROC;
}

ElfFile *elf_file_open(Span bytes)
{
    elf_version(EV_CURRENT);
    g_autoptr(ElfFile) file = g_new0(ElfFile, 1);
    file->sections = g_ptr_array_new_with_free_func(g_free);
    file->handle = elf_memory((char *)bytes.data, bytes.size);
    size_t names;
    if (!gelf_getehdr(file->handle, &file->header) || elf_getshdrstrndx(file->handle, &names) != 0)
        return NULL;
    for (Elf_Scn *handle = NULL; (handle = elf_nextscn(file->handle, handle));)
        if (!add_section(file, handle, names, bytes))
            return NULL;
    return file->sections->len > 0 ? g_steal_pointer(&file) : NULL;
}

Span elf_file_find_section(const ElfFile *file, const char *name)
{
    EACH (const ElfSection, section, file->sections)
        if (g_str_equal(section->name, name))
            return section->bytes;
    return (Span){0};
}

const ElfSection *elf_file_find_symbol_table(const ElfFile *file)
{
    EACH (const ElfSection, section, file->sections)
        if (section->header.sh_type == SHT_SYMTAB)
            return section;
    return NULL;
}

const ElfSection *elf_file_section_at(const ElfFile *file, guint64 index)
{
    return index > 0 && index <= file->sections->len ? file->sections->pdata[index - 1] : NULL;
}

GArray *elf_file_read_symbols(const ElfFile *file)
{
    const ElfSection *table = elf_file_find_symbol_table(file);
    Elf_Data *data = table ? elf_getdata(table->handle, NULL) : NULL;
    if (!data)
        return NULL;
    /* A symbol has room for only 65,279 sections. The indexes of further ones are in this table. */
    Span large_indexes = {0};
    EACH (const ElfSection, section, file->sections)
        if (section->header.sh_type == SHT_SYMTAB_SHNDX)
            large_indexes = section->bytes;
    GArray *symbols = g_array_new(FALSE, FALSE, sizeof(ElfSymbol));
    for (ElfSymbol symbol; gelf_getsym(data, (int)symbols->len, &symbol.entry);
         g_array_append_val(symbols, symbol)) {
        guint index = symbol.entry.st_shndx;
        if (index >= SHN_LORESERVE)
            index = index == SHN_XINDEX ? span_number(large_indexes, (gsize)symbols->len * 4, 4) : 0;
        symbol.section = elf_file_section_at(file, index) ? index : 0;
        symbol.name = elf_strptr(file->handle, table->header.sh_link, symbol.entry.st_name);
    }
    return symbols;
}
