/* The cubins here are made up, in the layout of real ones. tests/e2e/test_kernel_figures.py reads those of
 * nvcc. */
#include "matrix/model/each.h"
#include "runners/device_code/device_code_reader.h"
#include "runners/device_code/ptxas_report.h"
#include "tests/unit/unit.h"

#include <elf.h>
#include <stddef.h>

#define NAMES "\0k\0f\0.text.k\0.text.f\0.nv.info\0.nv.info.k\0.nv.shared.k\0.rela.text.k"

enum {
    SYMBOLS = 1,
    STRINGS,
    KERNEL_CODE,
    CALLEE_CODE,
    INFO,
    KERNEL_INFO,
    SHARED,
    RELOCATIONS,
    SECTIONS
};

/* The kernel k stores 8 and 4 bytes, loads some, and calls f. */
typedef struct {
    Elf64_Ehdr header;
    Elf64_Sym symbols[3];
    guint64 kernel_code[6], callee_code[2];
    Elf64_Rela call;
    guint32 info[9], kernel_info[11];
    char names[(sizeof NAMES + 7) / 8 * 8];
    Elf64_Shdr sections[SECTIONS];
} Cubin;

#define SIZED(name, bytes) (4 | (name) << 8 | (bytes) << 16)
#define SECTION(name, type, member, info)                                                 \
    {                                                                                     \
        .sh_name = (name), .sh_type = (type), .sh_offset = offsetof(Cubin, member),       \
        .sh_size = sizeof(((Cubin *)NULL)->member), .sh_link = STRINGS, .sh_info = (info) \
    }

static Cubin example(int toolkit)
{
    return (Cubin){
        .header = {.e_ident = ELFMAG "\2\1\1\x33\7",
                   .e_type = ET_EXEC,
                   .e_machine = EM_CUDA,
                   .e_version = toolkit,
                   .e_flags = 90,
                   .e_shoff = offsetof(Cubin, sections),
                   .e_shentsize = sizeof(Elf64_Shdr),
                   .e_shnum = SECTIONS,
                   .e_shstrndx = STRINGS},
        .symbols = {{0},
                    {.st_name = 1, .st_info = STT_FUNC, .st_other = 0x10, .st_shndx = KERNEL_CODE},
                    {.st_name = 3, .st_info = STT_FUNC, .st_shndx = CALLEE_CODE}},
        .kernel_code = {0x387, 5 << 9, 0x387, 4 << 9, 0x983, 4 << 9},
        .call = {.r_info = ELF64_R_INFO(2, 0x4b)},
        .info = {SIZED(0x2f, 8), 1, 40, SIZED(0x11, 8), 1, 16, SIZED(0x12, 8), 1, 24},
        .kernel_info = {SIZED(0x05, 12), 32, 4, 2, SIZED(0x55, 24), 1, 0, 1, 16, 1, 32},
        .names = NAMES,
        .sections =
            {[SYMBOLS] = SECTION(0, SHT_SYMTAB, symbols, 0),
             [STRINGS] = SECTION(0, SHT_STRTAB, names, 0),
             [KERNEL_CODE] = SECTION(5, SHT_PROGBITS, kernel_code, 0),
             [CALLEE_CODE] = SECTION(13, SHT_PROGBITS, callee_code, 0),
             [INFO] = SECTION(21, SHT_LOPROC, info, 0),
             [KERNEL_INFO] = SECTION(30, SHT_LOPROC, kernel_info, KERNEL_CODE),
             [SHARED] = {.sh_name = 41, .sh_type = SHT_NOBITS, .sh_size = 1424, .sh_info = KERNEL_CODE},
             [RELOCATIONS] = SECTION(54, SHT_RELA, call, KERNEL_CODE)},
    };
}

static KernelFigures read_with_report(const Cubin *cubin, const char *report)
{
    g_autoptr(DeviceCode) code = device_code_read(cubin, sizeof *cubin);
    ptxas_report_fill_spills(report, strlen(report), code);
    assert_null(code->unreadable);
    const DeviceImage *image = code->images->pdata[0];
    return ((const ImageKernel *)image->kernels->pdata[0])->figures;
}

static gint64 read_figure(const Cubin *cubin, Figure figure)
{
    return read_with_report(cubin, "").values[figure];
}

TEST(a_cubin_gives_each_figure)
{
    Cubin cubin = example(129);
    KernelFigures figures = read_with_report(&cubin, "");
    assert_memory_equal(figures.values, ((gint64[]){40, 12, 24, 400, 48}), sizeof figures.values);
    assert_int_equal(figures.block_size, 256);
    cubin.header.e_type = ET_REL;
    assert_int_equal(read_figure(&cubin, FIGURE_SHARED), 1424);
    /* The stack of a recursive call has no size. */
    cubin.info[8] = G_MAXUINT32;
    assert_int_equal(read_figure(&cubin, FIGURE_STACK), 16);
}

TEST(the_hash_covers_what_a_kernel_calls_and_nothing_else)
{
    Cubin cubin = example(129);
    guint64 before = read_with_report(&cubin, "").code_hash;
    cubin.callee_code[0]++;
    assert_int_not_equal(read_with_report(&cubin, "").code_hash, before);
    cubin.call.r_info = 0;
    before = read_with_report(&cubin, "").code_hash;
    cubin.callee_code[0]++;
    assert_int_equal(read_with_report(&cubin, "").code_hash, before);
}

TEST(spills_that_are_not_understood_are_unknown_and_not_zero)
{
    Cubin other_instruction = example(129), other_mark = example(129), outside = example(129),
          cut = example(129);
    other_instruction.kernel_code[0] = 0x100;
    other_mark.kernel_info[5] = 7;
    outside.kernel_info[10] = 48;
    cut.sections[KERNEL_INFO].sh_size -= 4;
    const Cubin *cubins[] = {&other_instruction, &other_mark, &outside, &cut};
    for (gsize i = 0; i < G_N_ELEMENTS(cubins); i++)
        assert_int_equal(read_figure(cubins[i], FIGURE_SPILLS), FIGURE_UNKNOWN);
}

#define REPORT(sm, bytes)                                                            \
    "ptxas info    : Compiling entry function 'k' for 'sm_" sm "'\n"                 \
    "ptxas info    : Function properties for k\n"                                    \
    "    16 bytes stack frame, " bytes " bytes spill stores, 99 bytes spill loads\n" \
    "ptxas info    : Function properties for f\n"                                    \
    "    0 bytes stack frame, 77 bytes spill stores, 99 bytes spill loads\n"

TEST(an_old_cubin_with_a_stack_frame_needs_the_report_of_ptxas)
{
    Cubin cubin = example(124);
    assert_int_equal(read_figure(&cubin, FIGURE_SPILLS), FIGURE_UNKNOWN);
    assert_int_equal(read_with_report(&cubin, REPORT("80", "20")).values[FIGURE_SPILLS], FIGURE_UNKNOWN);
    assert_int_equal(read_with_report(&cubin, REPORT("80", "20") REPORT("90", "8")).values[FIGURE_SPILLS], 8);
    cubin.info[5] = 0;
    assert_int_equal(read_figure(&cubin, FIGURE_SPILLS), 0);
}

TEST(a_cubin_that_is_cut_short_gives_no_figures)
{
    Cubin cubin = example(129);
    for (gsize size = SELFMAG; size < sizeof cubin; size++) {
        g_autofree void *copy = g_memdup2(&cubin, size);
        g_autoptr(DeviceCode) code = device_code_read(copy, size);
        assert_true(code->unreadable && code->images->len == 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cubin_gives_each_figure),
        cmocka_unit_test(the_hash_covers_what_a_kernel_calls_and_nothing_else),
        cmocka_unit_test(spills_that_are_not_understood_are_unknown_and_not_zero),
        cmocka_unit_test(an_old_cubin_with_a_stack_frame_needs_the_report_of_ptxas),
        cmocka_unit_test(a_cubin_that_is_cut_short_gives_no_figures),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
