#include "runners/image/image_unpack.h"

#include "matrix/model/error.h"
#include "matrix/model/text.h"
#include "runners/image/image_root.h"
#include "runners/image/image_tool.h"
#include "runners/image/registry.h"
#include "runners/system/progress_bar.h"

#include <archive.h>
#include <archive_entry.h>
#include <string.h>

#define BLOCK_BYTES 4096
#define READ_BYTES (1 << 20)

typedef struct archive Archive;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Archive, archive_read_free)

typedef struct {
    gint64 max_bytes;
    gint64 room;    /* what the files of all layers take on a disk, with a block at least for each entry */
    gint64 content; /* the sum of their lengths */
    gint64 packed, packed_read;
    ProgressBar bar;
} Unpacking;

/* NULL if the descriptor has no valid digest. */
static char *blob_path(const char *layout, const json_t *descriptor)
{
    const char *digest = peek_text(descriptor, "digest");
    return image_digest_is_valid(digest)
               ? g_build_filename(layout, "blobs/sha256", digest + strlen(DIGEST_PREFIX), NULL)
               : NULL;
}

static json_t *read_layers(const char *layout)
{
    g_autofree char *index_path = g_build_filename(layout, "index.json", NULL);
    g_autoptr(json_t) index = json_load_file(index_path, 0, NULL);
    g_autofree char *path = blob_path(layout, json_array_get(json_object_get(index, "manifests"), 0));
    g_autoptr(json_t) manifest = path ? json_load_file(path, 0, NULL) : NULL;
    return json_incref(json_object_get(manifest, "layers"));
}

static gboolean measure_layer(const char *path, Unpacking *unpacking, GError **error)
{
    g_autoptr(Archive) archive = archive_read_new();
    archive_read_support_filter_gzip(archive);
    archive_read_support_format_tar(archive);
    archive_read_support_format_empty(archive);
    int status = path ? archive_read_open_filename(archive, path, READ_BYTES) : ARCHIVE_FATAL;
    struct archive_entry *entry;
    /* A warning is about a name that this locale cannot show. */
    while ((status == ARCHIVE_OK || status == ARCHIVE_WARN) &&
           ((status = archive_read_next_header(archive, &entry)) == ARCHIVE_OK || status == ARCHIVE_WARN)) {
        gint64 length = CLAMP(archive_entry_size(entry), 0, unpacking->max_bytes + 1);
        unpacking->content += length;
        unpacking->room += MAX((length + BLOCK_BYTES - 1) / BLOCK_BYTES, 1) * BLOCK_BYTES;
        if (!image_check_size(unpacking->room, unpacking->max_bytes, error))
            return FALSE;
        progress_bar_draw(&unpacking->bar, unpacking->packed_read + archive_filter_bytes(archive, -1),
                          unpacking->packed);
    }
    const char *problem = archive_error_string(archive);
    return status == ARCHIVE_EOF ||
           heddle_fail(error, HEDDLE_ERROR_RECIPE, "a layer is not a tar file (%s); build the image again",
                       problem ? problem : "its digest is not SHA-256");
}

static gboolean measure(const char *layout, Unpacking *unpacking, GError **error)
{
    g_autoptr(json_t) layers = read_layers(layout);
    if (!layers)
        return heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "skopeo left no image in %s", layout);
    const json_t *layer;
    gsize i;
    json_array_foreach (layers, i, layer)
        unpacking->packed += decode_integer(layer, "size");
    gboolean fits = TRUE;
    json_array_foreach (layers, i, layer) {
        g_autofree char *path = blob_path(layout, layer);
        fits = fits && measure_layer(path, unpacking, error);
        unpacking->packed_read += decode_integer(layer, "size");
    }
    if (fits)
        progress_bar_draw(&unpacking->bar, 1, 1);
    progress_bar_end(&unpacking->bar, unpacking->room, FALSE);
    return fits;
}

static gint64 read_number(const char *path, const char *pattern)
{
    g_autofree char *text = NULL;
    g_autofree char *number = g_file_get_contents(path, &text, NULL, NULL) ? text_find(pattern, text) : NULL;
    return number ? g_ascii_strtoll(number, NULL, 10) : 0;
}

/* umoci reports no progress, but the kernel counts what it writes. */
static gboolean watch_unpacking(GPid bwrap, gpointer context, G_GNUC_UNUSED GError **error)
{
    Unpacking *unpacking = context;
    g_autofree char *children = g_strdup_printf("/proc/%1$d/task/%1$d/children", bwrap);
    g_autofree char *counts = g_strdup_printf("/proc/%d/io", (int)read_number(children, "(\\d+)"));
    gint64 written = read_number(counts, "^wchar: (\\d+)");
    if (written > 0)
        progress_bar_draw(&unpacking->bar, written, unpacking->content);
    return TRUE;
}

gboolean image_unpack(const ImageDraft *draft, const char *layout, gint64 max_bytes, GError **error)
{
    Unpacking unpacking = {.max_bytes = max_bytes, .bar = {.label = "check"}};
    if (!measure(layout, &unpacking, error) || !image_check_room(draft->store, unpacking.room, error))
        return FALSE;

    /* umoci keeps every path and link within the root. In case it fails to, it can write nowhere else. */
    g_autofree char *image = g_strconcat("--image=", layout, ":" LAYOUT_TAG, NULL);
    g_autofree char *writable = g_canonicalize_filename(draft->folder, NULL);
    const char *line[] = {"bwrap",
                          "--unshare-user",
                          "--unshare-net",
                          "--cap-drop",
                          "ALL",
                          "--die-with-parent",
                          "--ro-bind",
                          "/",
                          "/",
                          "--bind",
                          writable,
                          writable,
                          "--chdir",
                          "/",
                          "umoci",
                          "raw",
                          "unpack",
                          "--rootless",
                          image,
                          draft->root,
                          NULL};
    unpacking.bar = (ProgressBar){.label = "unpack"};
    ImageTool tool = {.arguments = line, .watch = watch_unpacking, .context = &unpacking};
    g_autoptr(GError) problem = NULL;
    g_autoptr(GBytes) output = image_tool_run(&tool, &problem);
    if (output)
        progress_bar_draw(&unpacking.bar, 1, 1);
    progress_bar_end(&unpacking.bar, unpacking.room, output != NULL);
    return output ||
           heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE,
                       tool.failure == TOOL_DISK_FULL ? DISK_FULL_FORMAT : "it cannot be unpacked: %s",
                       problem->message);
}
