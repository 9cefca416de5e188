#include "runners/device_code/device_code_reader.h"

#include "matrix/model/each.h"
#include "runners/device_code/archive_members.h"
#include "runners/device_code/cubin.h"
#include "runners/device_code/fat_binary.h"
#include "runners/device_code/ptx.h"
#include "runners/device_code/registered_kernels.h"

#define LLVM_BITCODE_MAGIC "BC\xc0\xde"
#define HIDDEN_BY_HOST_LTO \
    "an object that is compiled with -flto shows its device code only once it is linked"

/* `first` is the position of the object's first image. */
static void name_lto_kernels(Scan *scan, const ElfFile *object, guint first)
{
    g_autoptr(GPtrArray) kernels = NULL;
    for (guint i = first; i < scan->code->images->len; i++) {
        DeviceImage *image = scan->code->images->pdata[i];
        if (image->kind != DEVICE_IMAGE_LTO || image->functions != PRESENCE_UNKNOWN)
            continue;
        kernels = kernels ? kernels : registered_kernels_find(scan, object);
        if (!kernels)
            return;
        image->has_no_kernels = kernels->len == 0;
        EACH (const char, symbol, kernels) {
            if (!scan_count_result(scan, strlen(symbol)))
                return;
            device_image_add_kernel(image, symbol);
        }
    }
}

static void read_host_file(Scan *scan, const ElfFile *file)
{
    guint first = scan->code->images->len;
    gboolean has_fat_binary = FALSE, has_host_lto = FALSE;
    EACH (const ElfSection, section, file->sections) {
        if (g_str_equal(section->name, ".nv_fatbin") || g_str_equal(section->name, "__nv_relfatbin")) {
            has_fat_binary = TRUE;
            fat_binaries_read(scan, section->bytes);
        } else if (g_str_equal(section->name, ".llvm.offloading")) {
            device_code_set_unreadable(scan->code, "clang's offloading section is not read");
        }
        has_host_lto |= g_str_has_prefix(section->name, ".gnu.lto_");
    }
    if (file->header.e_type == ET_REL)
        name_lto_kernels(scan, file, first);
    if (has_host_lto && !has_fat_binary)
        device_code_set_unreadable(scan->code, HIDDEN_BY_HOST_LTO);
}

static void read_elf(Scan *scan, Span bytes)
{
    g_autoptr(ElfFile) file = elf_file_open(bytes);
    if (!file)
        device_code_set_unreadable(scan->code, "an ELF file is cut short, or has no table of sections");
    else if (file->header.e_machine == EM_CUDA)
        cubin_read(scan, file);
    else
        read_host_file(scan, file);
}

static gboolean may_hold_device_code(Span start)
{
    return span_starts_with(start, ELFMAG) || span_starts_with(start, FAT_BINARY_MAGIC) ||
           span_starts_with(start, LLVM_BITCODE_MAGIC) || archive_members_is_recognised(start) ||
           ptx_is_recognised(start);
}

static void read_any(Scan *scan, Span bytes)
{
    if (span_starts_with(bytes, ELFMAG))
        read_elf(scan, bytes);
    else if (span_starts_with(bytes, FAT_BINARY_MAGIC))
        fat_binaries_read(scan, bytes);
    else if (span_starts_with(bytes, LLVM_BITCODE_MAGIC))
        device_code_set_unreadable(scan->code, HIDDEN_BY_HOST_LTO);
    else if (ptx_is_recognised(bytes))
        ptx_read(scan, bytes);
    else if (archive_members_is_recognised(bytes))
        archive_members_read(scan, bytes, &(MemberReader){may_hold_device_code, read_any});
}

DeviceCode *device_code_read(const void *data, gsize size)
{
    Scan scan = scan_begin(device_code_new());
    read_any(&scan, (Span){data, size});
    return scan.code;
}

DeviceCode *device_code_read_file(const char *path)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, &error);
    if (file)
        return device_code_read(g_mapped_file_get_contents(file), g_mapped_file_get_length(file));
    DeviceCode *code = device_code_new();
    device_code_set_unreadable(code, "%s", error->message);
    return code;
}
