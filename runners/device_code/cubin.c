#include "runners/device_code/cubin.h"

/* The values of EI_ABIVERSION. CUDA 12.8 began to use the second for sm_100 and later, and 13.0 for all. */
#define FIRST_ABI 7
#define SECOND_ABI 8
/* The bits of e_flags that mark code such as sm_90a. */
#define FIRST_ABI_SPECIFIC 0x800
#define SECOND_ABI_SPECIFIC 0x8
/* In a symbol's st_other. */
#define SYMBOL_IS_KERNEL 0x10

/* .nv.compat is a list of attributes: a byte for the format, a byte for the name, and two for the value. */
#define ATTRIBUTE_BYTES 4
#define FORMAT_SIZED 4 /* the value is the size of what follows */
#define ATTRIBUTE_SPECIFIC 9
/* In NVIDIA's note, after the note's header, its owner and a version. */
#define NOTE_VIRTUAL_SM_OFFSET 26

/* From CUDA 13.0, this replaces the bit in e_flags. */
static gboolean has_specific_attribute(const ElfFile *file)
{
    Span list = elf_file_find_section(file, ".nv.compat");
    for (gsize at = 0; at + ATTRIBUTE_BYTES <= list.size; at += ATTRIBUTE_BYTES) {
        if (list.data[at + 1] == ATTRIBUTE_SPECIFIC)
            return list.data[at + 2] != 0;
        if (list.data[at] == FORMAT_SIZED)
            at += span_number(list, at + 2, 2);
    }
    return FALSE;
}

/* Code for a family, such as sm_100f, differs from plain code only in the options that the cubin records. */
static gboolean is_for_family(const ElfFile *file, unsigned sm)
{
    Span options = elf_file_find_section(file, ".note.nv.tkinfo");
    g_autofree char *option = g_strdup_printf("-arch sm_%uf", sm);
    return options.size > 0 && memmem(options.data, options.size, option, strlen(option));
}

static DeviceImage *add_image(Scan *scan, unsigned number, const char *suffix, unsigned virtual_number)
{
    g_autofree char *sm = g_strdup_printf("%u%s", number, suffix);
    DeviceImage *image = device_code_add_image(scan->code, DEVICE_IMAGE_MACHINE_CODE, sm);
    image->virtual_sm = virtual_number ? g_strdup_printf("%u", virtual_number) : NULL;
    return image;
}

static DeviceImage *add_first_abi_image(Scan *scan, const ElfFile *file)
{
    unsigned flags = file->header.e_flags;
    return add_image(scan, flags & 0xff, flags & FIRST_ABI_SPECIFIC ? "a" : "", flags >> 16 & 0xff);
}

static DeviceImage *add_second_abi_image(Scan *scan, const ElfFile *file)
{
    unsigned flags = file->header.e_flags, number = flags >> 8 & 0xff;
    gboolean specific = flags & SECOND_ABI_SPECIFIC || has_specific_attribute(file);
    /* Its name until CUDA 12.9, and since. */
    Span note = elf_file_find_section(file, ".note.nv.cuver");
    note = note.size ? note : elf_file_find_section(file, ".note.nv.cuinfo");
    return add_image(scan, number,
                     specific                      ? "a"
                     : is_for_family(file, number) ? "f"
                                                   : "",
                     span_number(note, NOTE_VIRTUAL_SM_OFFSET, 2));
}

static gboolean read_symbols(Scan *scan, const ElfFile *file, const ElfSection *table, DeviceImage *image)
{
    Elf_Data *data = elf_getdata(table->handle, NULL);
    GElf_Sym symbol;
    for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
        if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF)
            continue;
        const char *name = elf_strptr(file->handle, table->header.sh_link, symbol.st_name);
        if (!name || !scan_count_result(scan, strlen(name)))
            return FALSE;
        if (symbol.st_other & SYMBOL_IS_KERNEL)
            device_image_add_kernel(image, name);
        else
            device_image_add_function(image, name);
    }
    return data != NULL;
}

DeviceImage *cubin_read(Scan *scan, const ElfFile *file)
{
    int abi = file->header.e_ident[EI_ABIVERSION];
    if (abi != FIRST_ABI && abi != SECOND_ABI) {
        device_code_set_unreadable(scan->code, "a cubin has the unknown version %d", abi);
        return NULL;
    }
    DeviceImage *image =
        abi == FIRST_ABI ? add_first_abi_image(scan, file) : add_second_abi_image(scan, file);
    const ElfSection *table = elf_file_find_symbol_table(file);
    if (!table || !read_symbols(scan, file, table, image)) {
        image->functions = PRESENCE_UNKNOWN;
        device_code_set_unreadable(scan->code, "the symbols of a cubin are damaged");
    }
    return image;
}
