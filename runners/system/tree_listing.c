#include "runners/system/tree_listing.h"

#include <errno.h>
#include <fts.h>
#include <stdio.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

/* Those who walk a listing hold a few descriptors for each level. */
#define MAX_DEPTH 100
#define MAX_HOLE_BYTES (1024L * 1024)

typedef struct {
    gsize entries, name_bytes;
} FileHeader;

static TreeListing *tree_listing_new(void)
{
    TreeListing *listing = g_new(TreeListing, 1);
    *listing = (TreeListing){g_array_new(FALSE, FALSE, sizeof(TreeEntry)), g_string_new(NULL)};
    return listing;
}

void tree_listing_free(TreeListing *listing)
{
    g_array_unref(listing->entries);
    g_string_free(listing->names, TRUE);
    g_free(listing);
}

/* git sorts a folder as if its name ended with a slash. */
static guchar letter_at(const FTSENT *entry, gsize position)
{
    return position == entry->fts_namelen && entry->fts_info == FTS_D ? '/' : entry->fts_name[position];
}

static int compare_names(const FTSENT **a, const FTSENT **b)
{
    gsize shared = MIN((*a)->fts_namelen, (*b)->fts_namelen);
    int order = memcmp((*a)->fts_name, (*b)->fts_name, shared);
    return order ? order : letter_at(*a, shared) - letter_at(*b, shared);
}

/* SELinux labels every file by itself. */
static gboolean has_attributes(const char *path)
{
    char names[sizeof "security.selinux"];
    ssize_t length = llistxattr(path, names, sizeof names);
    return length < 0 ? errno != ENOTSUP : length > 0 && !g_str_equal(names, "security.selinux");
}

static gboolean is_plain(const FTSENT *entry, const struct stat *top)
{
    const struct stat *status = entry->fts_statp;
    gboolean is_file = entry->fts_info == FTS_F || entry->fts_info == FTS_SL;
    return (entry->fts_info == FTS_D || (is_file && status->st_nlink == 1 &&
                                         status->st_size - status->st_blocks * 512 <= MAX_HOLE_BYTES)) &&
           status->st_uid == top->st_uid && status->st_gid == top->st_gid && entry->fts_level <= MAX_DEPTH &&
           !has_attributes(entry->fts_path);
}

static void add_entry(TreeListing *listing, FTSENT *found)
{
    const struct stat *status = found->fts_statp;
    found->fts_number = listing->entries->len;
    TreeEntry entry = {.name = listing->names->len,
                       .end = listing->entries->len + 1,
                       .mode = status->st_mode,
                       .size = S_ISDIR(status->st_mode) ? 0 : status->st_size,
                       .times = {status->st_atim, status->st_mtim}};
    g_array_append_val(listing->entries, entry);
    g_string_append_len(listing->names, found->fts_name, found->fts_namelen + 1);
}

TreeListing *tree_listing_make(const char *top)
{
    g_autoptr(TreeListing) listing = tree_listing_new();
    const struct stat own = {.st_uid = geteuid(), .st_gid = getegid()};
    FTS *walk = fts_open((char *[]){(char *)top, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, compare_names);
    if (!walk)
        return NULL;
    gboolean plain = TRUE;
    for (FTSENT *found; plain && (found = fts_read(walk));) {
        if (found->fts_info == FTS_DP)
            tree_listing_entry(listing, found->fts_number)->end = listing->entries->len;
        else if (found->fts_level == 1 && found->fts_info == FTS_F)
            continue;
        else if ((plain = found->fts_level == 0 ? found->fts_info == FTS_D : is_plain(found, &own)))
            add_entry(listing, found);
    }
    /* At the end of a whole walk, fts_read sets errno to 0. */
    plain = plain && errno == 0;
    fts_close(walk);
    return plain ? g_steal_pointer(&listing) : NULL;
}

gboolean tree_listing_save(const TreeListing *listing, const char *path)
{
    FILE *file = fopen(path, "we");
    if (!file)
        return FALSE;
    const FileHeader header = {listing->entries->len, listing->names->len};
    gboolean written =
        fwrite(&header, sizeof header, 1, file) == 1 &&
        fwrite(listing->entries->data, sizeof(TreeEntry), header.entries, file) == header.entries &&
        fwrite(listing->names->str, 1, header.name_bytes, file) == header.name_bytes;
    return fclose(file) == 0 && written;
}

TreeListing *tree_listing_load(const char *path)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
    gsize size = file ? g_mapped_file_get_length(file) : 0;
    const FileHeader *header = size > sizeof *header ? (const void *)g_mapped_file_get_contents(file) : NULL;
    if (!header || header->entries == 0 || header->entries > size || header->name_bytes > size ||
        size != sizeof *header + header->entries * sizeof(TreeEntry) + header->name_bytes)
        return NULL;
    g_autoptr(TreeListing) listing = tree_listing_new();
    g_array_append_vals(listing->entries, header + 1, header->entries);
    g_string_append_len(listing->names, (const char *)header + size - header->name_bytes,
                        (gssize)header->name_bytes);
    for (guint i = 0; i < header->entries; i++) {
        const TreeEntry *entry = tree_listing_entry(listing, i);
        if (entry->name >= header->name_bytes || entry->end <= i || entry->end > header->entries)
            return NULL;
    }
    return g_steal_pointer(&listing);
}
