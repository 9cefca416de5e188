/* The files here are made up, in the layout of real ones. tests/e2e/test_kernels.py reads those of nvcc. */
#include "matrix/model/each.h"
#include "runners/device_code/device_code_reader.h"
#include "tests/unit/unit.h"

#include <archive.h>
#include <archive_entry.h>
#include <elf.h>
#include <zstd.h>

enum {
    PTX = 1,
    CUBIN = 2,
    LTO = 8
};
enum {
    LZ4 = 0x2000,
    ZSTD = 0x8000,
    SPECIFIC = 0x100000,
    FAMILY = 0x200000
};

#define PTX_OPENING "// a comment with .entry no() {\n.version 8.2\n.target sm_80, debug\n.address_size 64\n"
#define PTX_KERNEL PTX_OPENING ".visible .entry k(.param .u64 p) { ret; }\n"
#define EMPTY_KERNEL "_ZN3cub17CUB_200200_800_NS11EmptyKernelIvEEvv"

#define APPEND(text, ...) g_string_append_len(text, (const char *)&(__VA_ARGS__), sizeof(__VA_ARGS__))

static GPtrArray *made;

/* Freed when the tests end. */
static GString *bytes_new(const void *data, gsize size)
{
    GString *bytes = g_string_new_len(data, (gssize)size);
    g_ptr_array_add(made, bytes);
    return bytes;
}

static GString *text_new(const char *text)
{
    return bytes_new(text, strlen(text));
}

static GString *join(const GString *first, const GString *second)
{
    return g_string_append_len(bytes_new(first->str, first->len), second->str, (gssize)second->len);
}

/* An ELF file with one named section, and with a kernel for each of the space-separated names. */
static GString *elf_new(Elf64_Ehdr header, const char *section, const GString *contents, const char *kernels)
{
    GString *names = g_string_append_len(g_string_append(bytes_new("", 1), section), "", 1);
    GString *symbols = bytes_new(&(Elf64_Sym){0}, sizeof(Elf64_Sym));
    g_auto(GStrv) listed = g_strsplit(kernels, " ", -1);
    for (GStrv name = listed; *name; name++) {
        APPEND(symbols,
               (Elf64_Sym){.st_name = names->len, .st_info = STT_FUNC, .st_other = 0x10, .st_shndx = 3});
        g_string_append_len(names, *name, (gssize)strlen(*name) + 1);
    }
    gsize at = sizeof header;
    Elf64_Shdr sections[] = {
        {0},
        {.sh_type = SHT_SYMTAB, .sh_offset = at, .sh_size = symbols->len, .sh_link = 2},
        {.sh_type = SHT_STRTAB, .sh_offset = at + symbols->len, .sh_size = names->len},
        {.sh_name = 1,
         .sh_type = SHT_PROGBITS,
         .sh_offset = at + symbols->len + names->len,
         .sh_size = contents->len},
    };
    memcpy(header.e_ident, ELFMAG "\2\1\1", 7);
    header.e_shoff = sections[3].sh_offset + contents->len;
    header.e_shentsize = sizeof *sections;
    header.e_shnum = G_N_ELEMENTS(sections);
    header.e_shstrndx = 2;
    return APPEND(join(join(bytes_new(&header, sizeof header), symbols), join(names, contents)), sections);
}

static GString *cubin_new(int abi, unsigned flags, const char *section, const GString *contents)
{
    Elf64_Ehdr header = {.e_ident[EI_ABIVERSION] = abi, .e_machine = EM_CUDA, .e_flags = flags};
    return elf_new(header, section, contents, "k " EMPTY_KERNEL);
}

static GString *object_new(const char *section, const GString *contents)
{
    return elf_new((Elf64_Ehdr){.e_machine = EM_X86_64}, section, contents, "");
}

static GString *compress(guint64 flags, const GString *plain)
{
    GString *packed = g_string_set_size(text_new(""), ZSTD_compressBound(plain->len));
    if (flags & ZSTD)
        return g_string_truncate(packed, ZSTD_compress(packed->str, packed->len, plain->str, plain->len, 1));
    /* An LZ4 block of literals only. */
    g_string_assign(packed, "\xf0");
    for (gssize left = (gssize)plain->len - 15; left >= 0; left -= 255)
        g_string_append_c(packed, (char)MIN(left, 255));
    return join(packed, plain);
}

static GString *entry_new(int kind, int sm, guint64 flags, const GString *plain)
{
    gboolean packed = (flags & (LZ4 | ZSTD)) != 0;
    const GString *payload = packed ? compress(flags, plain) : plain;
    guint64 header[] = {kind | 0x101 << 16 | G_GUINT64_CONSTANT(64) << 32,
                        payload->len,
                        packed ? payload->len : 0,
                        (guint64)sm << 32,
                        0,
                        flags,
                        0,
                        packed ? plain->len : 0};
    return join(bytes_new(header, sizeof header), payload);
}

static GString *fat_binary_new(const GString *entries)
{
    return join(APPEND(bytes_new("\x50\xed\x55\xba\1\0\x10\0", 8), (guint64){entries->len}), entries);
}

static GString *archive_new(int (*set_format)(struct archive *), int filter, const GString *member)
{
    GString *bytes = g_string_set_size(text_new(""), member->len + 32768);
    struct archive *archive = archive_write_new();
    set_format(archive);
    archive_write_add_filter(archive, filter);
    archive_write_set_bytes_in_last_block(archive, 1);
    size_t used;
    archive_write_open_memory(archive, bytes->str, bytes->len, &used);
    const GString *members[] = {text_new("not device code"), member};
    for (gsize i = 0; i < G_N_ELEMENTS(members); i++) {
        struct archive_entry *entry = archive_entry_new();
        archive_entry_set_pathname(entry, "member");
        archive_entry_set_mode(entry, AE_IFREG | 0644);
        archive_entry_set_size(entry, (la_int64_t)members[i]->len);
        assert_int_equal(archive_write_header(archive, entry), ARCHIVE_OK);
        archive_write_data(archive, members[i]->str, members[i]->len);
        archive_entry_free(entry);
    }
    archive_write_free(archive);
    return g_string_truncate(bytes, used);
}

/* "code 86 from 80: k, ptx 80: none". A copy of exactly the right size lets the sanitizer see a read past it.
 */
static const char *describe(const GString *bytes)
{
    static const char *const KINDS[] = {"code", "ptx", "lto"};
    static const char *const FUNCTIONS[] = {" unknown", " none", " functions"};
    g_autofree char *copy = g_memdup2(bytes->str, bytes->len);
    g_autoptr(DeviceCode) code = device_code_read(copy, bytes->len);
    GString *text = text_new("");
    EACH (const DeviceImage, image, code->images) {
        g_string_append_printf(text, "%s%s %s%s%s:%s", text->len ? ", " : "", KINDS[image->kind], image->sm,
                               image->virtual_sm ? " from " : "", image->virtual_sm ? image->virtual_sm : "",
                               image->kernels->len ? "" : FUNCTIONS[image->functions]);
        EACH (const ImageKernel, kernel, image->kernels)
            g_string_append_printf(text, " %s", kernel->symbol);
    }
    if (code->unreadable)
        g_string_append_printf(text, "[%s]", code->unreadable);
    return text->str;
}

#define EXAMPLE_IMAGES "code 86 from 80: k, ptx 90a: k, ptx 100f: none"

static GString *example_fat_binaries(void)
{
    GString *first = join(entry_new(CUBIN, 86, LZ4, cubin_new(7, 0x500556, ".text", text_new(""))),
                          entry_new(PTX, 90, ZSTD | SPECIFIC, text_new(PTX_KERNEL)));
    GString *second = entry_new(PTX, 100, FAMILY, text_new(PTX_OPENING));
    return join(join(fat_binary_new(first), bytes_new("\0\0\0", 3)), fat_binary_new(second));
}

TEST(fat_binaries_are_found_in_each_kind_of_file)
{
    GString *object = object_new("__nv_relfatbin", example_fat_binaries());
    GString *library = archive_new(archive_write_set_format_ar_svr4, ARCHIVE_FILTER_NONE, object);
    GString *wheel = archive_new(archive_write_set_format_zip, ARCHIVE_FILTER_NONE, library);
    GString *tar = archive_new(archive_write_set_format_ustar, ARCHIVE_FILTER_GZIP, wheel);
    const GString *files[] = {
        example_fat_binaries(), object_new(".nv_fatbin", example_fat_binaries()), object, library, wheel, tar,
        compress(ZSTD, object)};
    for (gsize i = 0; i < G_N_ELEMENTS(files); i++)
        assert_string_equal(describe(files[i]), EXAMPLE_IMAGES);
    assert_string_equal(describe(archive_new(archive_write_set_format_ustar, ARCHIVE_FILTER_NONE, tar)),
                        "[its archives are nested more than 3 deep]");
}

TEST(other_files_have_no_device_code)
{
    assert_string_equal(describe(text_new("")), "");
    assert_string_equal(describe(text_new("#!/bin/sh\n.version 1\n")), "");
    assert_string_equal(describe(object_new(".text", text_new("code"))), "");
}

TEST(a_cubin_says_its_suffix_in_the_way_of_its_toolkit)
{
    GString *none = text_new("");
    GString *note = bytes_new("\14\0\0\0\10\0\0\0\350\3\0\0NVIDIA Corp\0\2\0\x50\0", 28);
    assert_string_equal(describe(cubin_new(7, 0x5a0d5a, ".text", none)), "code 90a from 90: k");
    assert_string_equal(describe(cubin_new(8, 0x600640a, ".note.nv.cuver", note)), "code 100a from 80: k");
    assert_string_equal(describe(cubin_new(8, 0x6005604, ".note.nv.cuinfo", note)), "code 86 from 80: k");
    assert_string_equal(
        describe(cubin_new(8, 0x6005a04, ".nv.compat", bytes_new("\4\13\4\0\2\11\0\0\2\11\1\0", 12))),
        "code 90a: k");
    assert_string_equal(describe(cubin_new(8, 0x6006402, ".note.nv.tkinfo", text_new("-arch sm_100f -m 64"))),
                        "code 100f: k");
    assert_string_equal(describe(cubin_new(9, 0x6006402, ".text", none)),
                        "[a cubin has the unknown version 9]");
}

TEST(only_what_ptx_defines_counts)
{
    assert_string_equal(
        describe(text_new(PTX_OPENING ".extern .func (.param .b32 r) vprintf(.param .b64 p);\n"
                                      ".extern .entry other();\n.global .b8 a[2] = {1, 2};\n"
                                      ".file 1 \"/* .entry x() {\"\n"
                                      ".weak .entry " EMPTY_KERNEL "() { ret; }")),
        "ptx 80: none");
    assert_string_equal(describe(text_new(PTX_OPENING ".func (.param .b32 r) f() { ret; }")),
                        "ptx 80: functions");
    assert_string_equal(
        describe(text_new(PTX_OPENING ".entry a() .maxntid 1, 1, 1 .pragma \"x\"; { { /* } */ } }\n"
                                      ".entry b { // }\n }")),
        "ptx 80: a b");
    assert_string_equal(describe(text_new(PTX_OPENING ".entry a() { ret;")),
                        "ptx 80: unknown[some PTX is cut short]");
}

TEST(lto_code_has_the_kernels_of_the_ptx_beside_it)
{
    GString *entries = join(entry_new(LTO, 80, 0, text_new("?")), entry_new(LTO, 90, 0, text_new("?")));
    assert_string_equal(describe(fat_binary_new(join(entries, entry_new(PTX, 80, 0, text_new(PTX_KERNEL))))),
                        "lto 80: k, lto 90: unknown, ptx 80: k");
}

TEST(what_cannot_be_read_is_not_taken_for_nothing)
{
    GString *newer = example_fat_binaries(), *huge = example_fat_binaries();
    newer->str[4] = 2;
    huge->str[16 + 56 + 4] = 1;
    assert_contains(describe(newer), "unknown version]");
    assert_contains(describe(huge), "more than the limit of 1 GiB]");
    assert_contains(describe(fat_binary_new(entry_new(128, 80, 0, text_new("?")))), "unknown kind 128");
    assert_contains(describe(fat_binary_new(entry_new(CUBIN, 80, 0, text_new("?")))), "sm_80 is damaged");
    assert_contains(describe(object_new(".gnu.lto_.opts", text_new(""))), "-flto");
    assert_contains(describe(text_new("!<thin>\n")), "thin archive");
    g_autoptr(DeviceCode) missing = device_code_read_file("/no/such/file");
    assert_int_equal(device_code_has_functions(missing), PRESENCE_UNKNOWN);
}

TEST(a_file_that_is_cut_short_anywhere_is_unreadable_or_gives_the_same)
{
    GString *object = object_new(".nv_fatbin", example_fat_binaries());
    const GString *files[] = {object, cubin_new(7, 0x500556, ".text", text_new("")),
                              fat_binary_new(entry_new(PTX, 80, 0, text_new(PTX_KERNEL))),
                              archive_new(archive_write_set_format_zip, ARCHIVE_FILTER_NONE, object),
                              archive_new(archive_write_set_format_ustar, ARCHIVE_FILTER_GZIP, object)};
    for (gsize i = 0; i < G_N_ELEMENTS(files); i++) {
        const char *whole = describe(files[i]);
        for (gsize size = 4; size < files[i]->len; size++) {
            const char *part = describe(bytes_new(files[i]->str, size));
            if (!g_str_has_suffix(part, "]") && !g_str_equal(part, whole))
                fail_msg("file %zu, cut to %zu bytes, gives \"%s\"", i, size, part);
        }
    }
}

static void free_string(gpointer string)
{
    g_string_free(string, TRUE);
}

int main(void)
{
    g_autoptr(GPtrArray) all = made = g_ptr_array_new_with_free_func(free_string);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fat_binaries_are_found_in_each_kind_of_file),
        cmocka_unit_test(other_files_have_no_device_code),
        cmocka_unit_test(a_cubin_says_its_suffix_in_the_way_of_its_toolkit),
        cmocka_unit_test(only_what_ptx_defines_counts),
        cmocka_unit_test(lto_code_has_the_kernels_of_the_ptx_beside_it),
        cmocka_unit_test(what_cannot_be_read_is_not_taken_for_nothing),
        cmocka_unit_test(a_file_that_is_cut_short_anywhere_is_unreadable_or_gives_the_same),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
