#include "runners/toolchain/unpack.h"

#include "matrix/model/error.h"

#include <archive.h>
#include <archive_entry.h>
#include <string.h>

#define BLOCK_BYTES (256 * 1024)

/* The parts of a path, without the empty ones and ".". */
static GStrv parts_of(const char *path)
{
    g_auto(GStrv) parts = g_strsplit(path, "/", -1);
    g_autoptr(GStrvBuilder) kept = g_strv_builder_new();
    for (char **part = parts; *part; part++)
        if (**part && !g_str_equal(*part, "."))
            g_strv_builder_add(kept, *part);
    return g_strv_builder_end(kept);
}

/* The destination of an archive entry, and its depth in folders. NULL if it would leave the folder. */
static char *destination_of(const char *name, const char *folder, int *depth)
{
    g_auto(GStrv) parts = parts_of(name);
    if (g_path_is_absolute(name) || g_strv_contains((const char *const *)parts, ".."))
        return NULL;
    *depth = (int)g_strv_length(parts) - 2;
    g_autofree char *relative = g_strjoinv("/", parts[0] ? parts + 1 : parts);
    return g_build_filename(folder, relative, NULL);
}

/* ".." is allowed only at the start. After a name, which may be a symlink itself, it could lead anywhere. */
static gboolean link_stays_inside(const char *text, int depth)
{
    g_auto(GStrv) parts = parts_of(text);
    int up = 0;
    while (parts[up] && g_str_equal(parts[up], ".."))
        up++;
    return !g_path_is_absolute(text) && up <= depth &&
           !g_strv_contains((const char *const *)parts + up, "..");
}

/* Rewrites the entry's paths to be inside the folder. Returns what is wrong with the entry, or NULL. */
static const char *redirect(struct archive_entry *entry, const char *folder)
{
    const char *name = archive_entry_pathname(entry);
    const char *original = archive_entry_hardlink(entry);
    mode_t type = archive_entry_filetype(entry);
    int depth = 0, original_depth = 0;
    g_autofree char *destination = name ? destination_of(name, folder, &depth) : NULL;
    g_autofree char *original_destination =
        original ? destination_of(original, folder, &original_depth) : NULL;

    if (!destination || (original && !original_destination))
        return "leads out of the toolkit";
    if (depth < 0 && type != AE_IFDIR)
        return "is not inside a top folder";
    /* A hard link to a symlink would make the symlink's target relative to another folder. */
    if (original ? g_file_test(original_destination, G_FILE_TEST_IS_SYMLINK) || type == AE_IFLNK
                 : type != AE_IFREG && type != AE_IFDIR && type != AE_IFLNK)
        return "is not a file, a folder or a plain link";
    if (type == AE_IFLNK && !link_stays_inside(archive_entry_symlink(entry), depth))
        return "leads out of the toolkit";

    archive_entry_copy_pathname(entry, destination);
    if (original)
        archive_entry_copy_hardlink(entry, original_destination);
    archive_entry_set_perm(entry, type == AE_IFDIR || archive_entry_perm(entry) & 0111 ? 0755 : 0644);
    return NULL;
}

static gboolean extract_all(struct archive *reader, const char *folder, GError **error)
{
    struct archive_entry *entry;
    int result;
    while ((result = archive_read_next_header(reader, &entry)) == ARCHIVE_OK) {
        const char *problem = redirect(entry, folder);
        if (problem)
            return heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "its entry \"%s\" %s",
                               archive_entry_pathname(entry), problem);
        result = archive_read_extract(reader, entry, ARCHIVE_EXTRACT_SECURE_SYMLINKS | ARCHIVE_EXTRACT_TIME);
        if (result != ARCHIVE_OK)
            break;
    }
    return result == ARCHIVE_EOF ||
           heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "%s", archive_error_string(reader));
}

gboolean unpack(const char *archive, const char *folder, GError **error)
{
    struct archive *reader = archive_read_new();
    archive_read_support_filter_xz(reader);
    archive_read_support_filter_gzip(reader);
    archive_read_support_filter_zstd(reader);
    archive_read_support_format_tar(reader);
    gboolean done = archive_read_open_filename(reader, archive, BLOCK_BYTES) == ARCHIVE_OK
                        ? extract_all(reader, folder, error)
                        : heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "%s", archive_error_string(reader));
    archive_read_free(reader);
    return done;
}
