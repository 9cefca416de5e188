/* NVIDIA does not document this format. The offsets and flags are those that CUDA 12.2 to 13.0 write. */
#include "runners/device_code/fat_binary.h"

#include "matrix/model/each.h"
#include "runners/device_code/cubin.h"
#include "runners/device_code/ptx.h"

#include <lz4.h>
#include <zstd.h>

#define FAT_BINARY_VERSION 1
#define FAT_BINARY_HEADER_BYTES 16
#define ENTRY_VERSION 0x101
#define ENTRY_HEADER_BYTES 64

enum {
    KIND_PTX = 1,
    KIND_CUBIN = 2,
    KIND_LTO = 8
};

enum {
    FLAG_LZ4 = 0x2000,
    FLAG_ZSTD = 0x8000,
    FLAG_SPECIFIC = 0x100000, /* sm_90a */
    FLAG_FAMILY = 0x200000,   /* sm_100f */
};

typedef struct {
    unsigned kind, version, architecture;
    guint64 flags;
    guint64 packed_size, unpacked_size; /* 0 if it is not compressed */
    gboolean scrambled;                 /* with a key, as `nvcc --okey` does to PTX */
    Span payload;                       /* with padding */
} Entry;

static gboolean take_entry(Span *entries, Entry *entry)
{
    Span bytes = *entries;
    *entry = (Entry){.kind = span_number(bytes, 0, 2),
                     .version = span_number(bytes, 2, 2),
                     .packed_size = span_number(bytes, 16, 4),
                     .architecture = span_number(bytes, 28, 4),
                     .flags = span_number(bytes, 40, 8),
                     .scrambled = span_number(bytes, 48, 8) != 0,
                     .unpacked_size = span_number(bytes, 56, 8)};
    guint64 header_size = span_number(bytes, 4, 4);
    if (header_size < ENTRY_HEADER_BYTES ||
        !span_slice(bytes, header_size, span_number(bytes, 8, 8), &entry->payload) ||
        entry->packed_size > entry->payload.size)
        return FALSE;
    *entries = span_from(bytes, header_size + entry->payload.size);
    return TRUE;
}

static gboolean decompress(const Entry *entry, void *buffer)
{
    if (entry->flags & FLAG_ZSTD)
        return ZSTD_decompress(buffer, entry->unpacked_size, entry->payload.data, entry->packed_size) ==
               entry->unpacked_size;
    return entry->flags & FLAG_LZ4 &&
           LZ4_decompress_safe((const char *)entry->payload.data, buffer, (int)entry->packed_size,
                               (int)entry->unpacked_size) == (int)entry->unpacked_size;
}

static DeviceImage *read_payload(Scan *scan, const Entry *entry, Span bytes)
{
    if (entry->kind == KIND_PTX)
        return ptx_read(scan, bytes);
    g_autoptr(ElfFile) file = elf_file_open(bytes);
    return file && file->header.e_machine == EM_CUDA ? cubin_read(scan, file) : NULL;
}

static DeviceImage *unpack_and_read(Scan *scan, const Entry *entry)
{
    if (entry->packed_size == 0)
        return read_payload(scan, entry, entry->payload);
    if (!scan_check_part_size(scan, MAX(entry->packed_size, entry->unpacked_size)) ||
        !scan_count_work(scan, entry->unpacked_size))
        return NULL;
    g_autofree guint8 *buffer = g_try_malloc(entry->unpacked_size);
    return buffer && decompress(entry, buffer)
               ? read_payload(scan, entry, (Span){buffer, entry->unpacked_size})
               : NULL;
}

static void read_entry(Scan *scan, const Entry *entry)
{
    if (entry->version != ENTRY_VERSION ||
        (entry->kind != KIND_PTX && entry->kind != KIND_CUBIN && entry->kind != KIND_LTO)) {
        device_code_set_unreadable(scan->code,
                                   "a fat binary has an image of the unknown kind %u, version %#x",
                                   entry->kind, entry->version);
        return;
    }
    /* The driver chooses an image by the entry's architecture, whatever the payload says. */
    const char *suffix = entry->flags & FLAG_SPECIFIC ? "a" : entry->flags & FLAG_FAMILY ? "f" : "";
    g_autofree char *sm = g_strdup_printf("%u%s", entry->architecture, suffix);
    gboolean opaque = entry->kind == KIND_LTO || entry->scrambled;
    DeviceImage *image = opaque ? NULL : unpack_and_read(scan, entry);
    if (image) {
        g_free(image->sm);
        image->sm = g_steal_pointer(&sm);
    } else if (opaque) {
        DeviceImageKind kind = entry->kind == KIND_LTO   ? DEVICE_IMAGE_LTO
                               : entry->kind == KIND_PTX ? DEVICE_IMAGE_PTX
                                                         : DEVICE_IMAGE_MACHINE_CODE;
        device_code_add_image(scan->code, kind, sm)->functions = PRESENCE_UNKNOWN;
    } else {
        device_code_set_unreadable(scan->code, "the image for sm_%s is damaged, or in an unknown form", sm);
    }
}

static gboolean copy_functions(Scan *scan, const DeviceImage *from, DeviceImage *to)
{
    EACH (const ImageKernel, kernel, from->kernels) {
        if (!scan_count_result(scan, strlen(kernel->symbol)))
            return FALSE;
        device_image_add_kernel(to, kernel->symbol);
    }
    to->functions = from->functions;
    return TRUE;
}

/* Only NVIDIA's tools can read code for link-time optimisation. But the fat binary often has PTX for the same
 * architecture too, which comes from the same text. `first` is the position of its first image. */
static void fill_lto_images(Scan *scan, guint first)
{
    GPtrArray *images = scan->code->images;
    g_autoptr(GHashTable) readable = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = first; i < images->len; i++) {
        DeviceImage *image = images->pdata[i];
        if (image->functions != PRESENCE_UNKNOWN)
            g_hash_table_insert(readable, image->sm, image);
    }
    for (guint i = first; i < images->len; i++) {
        DeviceImage *image = images->pdata[i];
        const DeviceImage *twin = g_hash_table_lookup(readable, image->sm);
        if (image->kind == DEVICE_IMAGE_LTO && twin && !copy_functions(scan, twin, image))
            return;
    }
}

static gboolean take_fat_binary(Scan *scan, Span *bytes)
{
    if (!span_starts_with(*bytes, FAT_BINARY_MAGIC) || span_number(*bytes, 4, 2) != FAT_BINARY_VERSION)
        return device_code_set_unreadable(scan->code, "a fat binary is damaged, or of an unknown version");
    guint64 header_size = span_number(*bytes, 6, 2);
    Span entries;
    if (header_size < FAT_BINARY_HEADER_BYTES ||
        !span_slice(*bytes, header_size, span_number(*bytes, 8, 8), &entries))
        return device_code_set_unreadable(scan->code, "a fat binary is cut short");
    *bytes = span_from(*bytes, header_size + entries.size);
    guint first = scan->code->images->len;
    for (Entry entry; entries.size > 0; read_entry(scan, &entry))
        if (!take_entry(&entries, &entry) || !scan_count_result(scan, 0))
            return device_code_set_unreadable(scan->code, "an image in a fat binary is cut short");
    fill_lto_images(scan, first);
    return TRUE;
}

void fat_binaries_read(Scan *scan, Span bytes)
{
    if (!scan_count_work(scan, bytes.size))
        return;
    while (bytes.size > 0) {
        if (bytes.data[0] == 0)
            bytes = span_from(bytes, 1);
        else if (!take_fat_binary(scan, &bytes))
            return;
    }
}
