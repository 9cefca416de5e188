#include "runners/device_code/archive_members.h"

#include <archive.h>
#include <archive_entry.h>

#define BLOCK_BYTES (64 * 1024)
#define TAR_MAGIC_OFFSET 257
/* Its members are other files, which are not ours to open. */
#define THIN_LIBRARY "!<thin>\n"

typedef struct archive Archive;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Archive, archive_read_free)

static gboolean is_compressed(Span start)
{
    /* gzip, bzip2, xz and zstd */
    return span_starts_with(start, "\x1f\x8b\x08") || span_starts_with(start, "BZh") ||
           span_starts_with(start, "\3757zXZ") || span_starts_with(start, "\x28\xb5\x2f\xfd");
}

gboolean archive_members_is_recognised(Span start)
{
    return span_starts_with(start, "!<arch>\n") || span_starts_with(start, THIN_LIBRARY) ||
           span_starts_with(start, "PK\3\4") || is_compressed(start) ||
           (start.size > TAR_MAGIC_OFFSET && span_starts_with(span_from(start, TAR_MAGIC_OFFSET), "ustar"));
}

/* Each format and filter is named, since libarchive runs outside programs for some of the others. */
static Archive *new_archive(Span bytes)
{
    Archive *archive = archive_read_new();
    archive_read_support_filter_gzip(archive);
    archive_read_support_filter_bzip2(archive);
    archive_read_support_filter_xz(archive);
    archive_read_support_filter_zstd(archive);
    archive_read_support_format_ar(archive);
    archive_read_support_format_tar(archive);
    archive_read_support_format_zip(archive);
    if (is_compressed(bytes))
        archive_read_support_format_raw(archive);
    return archive;
}

static gboolean fail(Scan *scan)
{
    return device_code_set_unreadable(scan->code, "an archive is damaged, cut short or encrypted");
}

/* A member that is not wanted is unpacked too, and dropped. Skipping it would cost as much in a compressed
 * archive, and would not count against the limit. */
static gboolean read_member(Scan *scan, Archive *archive, const MemberReader *reader)
{
    g_autoptr(GByteArray) member = g_byte_array_new();
    gboolean wanted = TRUE;
    for (la_ssize_t length = 1; length > 0;) {
        guint before = wanted ? member->len : 0;
        g_byte_array_set_size(member, before + BLOCK_BYTES);
        if ((length = archive_read_data(archive, member->data + before, BLOCK_BYTES)) < 0)
            return fail(scan);
        g_byte_array_set_size(member, before + length);
        if (!scan_count_work(scan, length))
            return FALSE;
        wanted = wanted && (before > 0 || reader->wants((Span){member->data, member->len})) &&
                 scan_check_part_size(scan, member->len);
    }
    if (wanted)
        reader->read(scan, (Span){member->data, member->len});
    return TRUE;
}

static gboolean read_members(Scan *scan, Span bytes, const MemberReader *reader)
{
    g_autoptr(Archive) archive = new_archive(bytes);
    if (archive_read_open_memory(archive, bytes.data, bytes.size) != ARCHIVE_OK)
        return fail(scan);
    struct archive_entry *entry;
    /* A warning is about a member's name or owner. */
    for (int status; (status = archive_read_next_header(archive, &entry)) != ARCHIVE_EOF;) {
        if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
            return fail(scan);
        if (!scan_count_work(scan, BLOCK_BYTES / 16) || !read_member(scan, archive, reader))
            return FALSE;
    }
    return TRUE;
}

void archive_members_read(Scan *scan, Span archive, const MemberReader *reader)
{
    if (span_starts_with(archive, THIN_LIBRARY)) {
        device_code_set_unreadable(scan->code, "a thin archive does not hold its members");
    } else if (scan->archive_depth == DEVICE_CODE_MAX_ARCHIVE_DEPTH) {
        device_code_set_unreadable(scan->code, "its archives are nested more than %d deep",
                                   DEVICE_CODE_MAX_ARCHIVE_DEPTH);
    } else {
        scan->archive_depth++;
        read_members(scan, archive, reader);
        scan->archive_depth--;
    }
}
