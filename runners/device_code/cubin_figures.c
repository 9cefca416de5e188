#include "runners/device_code/cubin_figures.h"

#include "matrix/model/each.h"
#include "runners/device_code/code_hash.h"
#include "runners/device_code/cubin_attributes.h"
#include "runners/device_code/spill_instructions.h"

/* In .nv.info, each of these holds the position of a symbol and then a number. */
#define ATTRIBUTE_FRAME_SIZE 0x11
#define ATTRIBUTE_STACK_SIZE 0x12
#define ATTRIBUTE_REGISTERS 0x2f
/* In .nv.info.NAME. The first two hold a block's three dimensions. */
#define ATTRIBUTE_MAX_THREADS 0x05
#define ATTRIBUTE_REQUIRED_THREADS 0x10
#define ATTRIBUTE_ANNOTATIONS 0x55

#define STACK_OF_RECURSION G_MAXUINT32
/* From sm_90, the linked section of a kernel's shared memory begins with the system's part. */
#define FIRST_SM_WITH_RESERVED_SHARED 90
#define RESERVED_SHARED_BYTES 1024

/* What .nv.info says of a symbol. */
typedef struct {
    gint64 registers, frame, stack;
} Function;

/* What belongs to a section of code. The other sections name it in their sh_info. */
typedef struct {
    Span attributes;
    guint64 shared;
    guint64 own_size; /* ptxas may put the functions that a kernel calls after it, in the same section */
} CodeSection;

struct CubinFigures {
    Scan *scan;
    const ElfFile *file;
    const GArray *symbols;
    unsigned sm;
    gboolean marks_spills;
    Function *functions;   /* for each symbol */
    CodeSection *sections; /* by their index in the file */
    CodeHashes *hashes;
};

static void read_functions(CubinFigures *cubin)
{
    for (guint i = 0; i < cubin->symbols->len; i++)
        cubin->functions[i] = (Function){FIGURE_UNKNOWN, FIGURE_UNKNOWN, FIGURE_UNKNOWN};
    Span list = elf_file_find_section(cubin->file, ".nv.info");
    for (CubinAttribute attribute; cubin_attribute_take(&list, &attribute);) {
        guint64 symbol = span_number(attribute.value, 0, 4);
        gint64 number = (gint64)span_number(attribute.value, 4, 4);
        if (attribute.value.size != 8 || symbol >= cubin->symbols->len)
            continue;
        if (attribute.name == ATTRIBUTE_REGISTERS)
            cubin->functions[symbol].registers = number;
        else if (attribute.name == ATTRIBUTE_FRAME_SIZE)
            cubin->functions[symbol].frame = number;
        else if (attribute.name == ATTRIBUTE_STACK_SIZE && number != STACK_OF_RECURSION)
            cubin->functions[symbol].stack = number;
    }
}

static void read_sections(CubinFigures *cubin)
{
    EACH (const ElfSection, section, cubin->file->sections) {
        if (!elf_file_section_at(cubin->file, section->header.sh_info))
            continue;
        CodeSection *code = &cubin->sections[section->header.sh_info];
        if (g_str_has_prefix(section->name, ".nv.info."))
            code->attributes = section->bytes;
        else if (g_str_has_prefix(section->name, ".nv.shared."))
            code->shared = MIN(section->header.sh_size, G_MAXUINT32);
    }
    for (guint i = 0; i < cubin->symbols->len; i++) {
        const ElfSymbol *symbol = &g_array_index(cubin->symbols, ElfSymbol, i);
        CodeSection *code = &cubin->sections[symbol->section];
        guint64 start = symbol->entry.st_value;
        if (GELF_ST_TYPE(symbol->entry.st_info) == STT_FUNC && start > 0)
            code->own_size = code->own_size ? MIN(code->own_size, start) : start;
    }
}

CubinFigures *cubin_figures_read(Scan *scan, const ElfFile *file, const GArray *symbols, unsigned sm,
                                 gboolean marks_spills)
{
    CubinFigures *cubin = g_new(CubinFigures, 1);
    *cubin = (CubinFigures){.scan = scan,
                            .file = file,
                            .symbols = symbols,
                            .sm = sm,
                            .marks_spills = marks_spills,
                            .functions = g_new(Function, symbols->len),
                            .sections = g_new0(CodeSection, file->sections->len + 1),
                            .hashes = code_hashes_new(scan, file, symbols)};
    read_functions(cubin);
    read_sections(cubin);
    return cubin;
}

void cubin_figures_free(CubinFigures *cubin)
{
    g_free(cubin->functions);
    g_free(cubin->sections);
    code_hashes_free(cubin->hashes);
    g_free(cubin);
}

static gint64 count_threads(Span dimensions)
{
    guint64 threads = 1;
    for (gsize at = 0; at < 12; at += 4)
        threads *= MIN(span_number(dimensions, at, 4), G_MAXUINT16);
    return (gint64)threads;
}

/* Sets the spills and the block size. */
static void read_own_attributes(const CubinFigures *cubin, const CodeSection *section, Span code,
                                KernelFigures *figures)
{
    Span list = section->attributes;
    if (!list.data || !scan_count_work(cubin->scan, list.size))
        return;
    gint64 spills = 0;
    for (CubinAttribute attribute; cubin_attribute_take(&list, &attribute);) {
        if (attribute.name == ATTRIBUTE_MAX_THREADS || attribute.name == ATTRIBUTE_REQUIRED_THREADS) {
            figures->block_size = count_threads(attribute.value);
        } else if (attribute.name == ATTRIBUTE_ANNOTATIONS && spills != FIGURE_UNKNOWN) {
            gint64 stored = spill_instructions_count_stored(
                attribute.value, code, section->own_size ? section->own_size : code.size, cubin->sm);
            spills = stored == FIGURE_UNKNOWN ? FIGURE_UNKNOWN : spills + stored;
        }
    }
    if (list.size == 0 && cubin->marks_spills)
        figures->values[FIGURE_SPILLS] = spills;
}

static gint64 count_shared(const CubinFigures *cubin, const CodeSection *section)
{
    gboolean has_reserved = cubin->file->header.e_type != ET_REL &&
                            cubin->sm >= FIRST_SM_WITH_RESERVED_SHARED &&
                            section->shared >= RESERVED_SHARED_BYTES;
    return (gint64)section->shared - (has_reserved ? RESERVED_SHARED_BYTES : 0);
}

KernelFigures cubin_figures_of_kernel(CubinFigures *cubin, guint symbol)
{
    const Function *function = &cubin->functions[symbol];
    guint index = g_array_index(cubin->symbols, ElfSymbol, symbol).section;
    const CodeSection *section = &cubin->sections[index];
    Span code = elf_file_section_at(cubin->file, index)->bytes;

    KernelFigures figures = KERNEL_FIGURES_UNKNOWN;
    figures.values[FIGURE_CODE_SIZE] = (gint64)code.size;
    figures.code_hash = code_hashes_of_kernel(cubin->hashes, index);
    if (function->registers == FIGURE_UNKNOWN || function->frame == FIGURE_UNKNOWN)
        return figures;
    figures.values[FIGURE_REGISTERS] = function->registers;
    figures.values[FIGURE_STACK] = MAX(function->frame, function->stack);
    figures.values[FIGURE_SHARED] = count_shared(cubin, section);
    read_own_attributes(cubin, section, code, &figures);
    if (!cubin->marks_spills && function->frame == 0)
        figures.values[FIGURE_SPILLS] = 0;
    return figures;
}
