#include "runners/device_code/cubin.h"

#include "runners/device_code/cubin_attributes.h"
#include "runners/device_code/cubin_figures.h"
#include "runners/shim/unmarked_spills.h"

/* The values of EI_ABIVERSION. CUDA 12.8 began to use the second for sm_100 and later, and 13.0 for all. */
#define FIRST_ABI 7
#define SECOND_ABI 8
/* The bits of e_flags that mark code such as sm_90a. */
#define FIRST_ABI_SPECIFIC 0x800
#define SECOND_ABI_SPECIFIC 0x8
/* In a symbol's st_other. */
#define SYMBOL_IS_KERNEL 0x10

/* In .nv.compat. */
#define ATTRIBUTE_SPECIFIC 9
/* In NVIDIA's note, after the note's header, its owner and a version. */
#define NOTE_VIRTUAL_SM_OFFSET 26

/* From CUDA 13.0, this replaces the bit in e_flags. */
static gboolean has_specific_attribute(const ElfFile *file)
{
    Span list = elf_file_find_section(file, ".nv.compat");
    for (CubinAttribute attribute; cubin_attribute_take(&list, &attribute);)
        if (attribute.name == ATTRIBUTE_SPECIFIC)
            return span_number(attribute.value, 0, 1) != 0;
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

static gboolean read_functions(Scan *scan, const ElfFile *file, const GArray *symbols, DeviceImage *image)
{
    gboolean marks_spills = file->header.e_ident[EI_ABIVERSION] == SECOND_ABI ||
                            file->header.e_version >= FIRST_VERSION_THAT_MARKS_SPILLS;
    g_autoptr(CubinFigures) figures =
        cubin_figures_read(scan, file, symbols, g_ascii_strtoull(image->sm, NULL, 10), marks_spills);
    for (guint i = 0; i < symbols->len; i++) {
        const ElfSymbol *symbol = &g_array_index(symbols, ElfSymbol, i);
        if (GELF_ST_TYPE(symbol->entry.st_info) != STT_FUNC || symbol->entry.st_shndx == SHN_UNDEF)
            continue;
        gboolean is_kernel = symbol->entry.st_other & SYMBOL_IS_KERNEL;
        if (!symbol->name || (is_kernel && !symbol->section) ||
            !scan_count_result(scan, strlen(symbol->name)))
            return FALSE;
        ImageKernel *kernel = is_kernel ? device_image_add_kernel(image, symbol->name) : NULL;
        if (kernel)
            kernel->figures = cubin_figures_of_kernel(figures, i);
        else
            device_image_add_function(image, symbol->name);
    }
    return TRUE;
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
    image->relocatable = file->header.e_type == ET_REL;
    g_autoptr(GArray) symbols = elf_file_read_symbols(file);
    if (!symbols || !read_functions(scan, file, symbols, image)) {
        image->functions = PRESENCE_UNKNOWN;
        device_code_set_unreadable(scan->code, "the symbols of a cubin are damaged");
    }
    return image;
}
