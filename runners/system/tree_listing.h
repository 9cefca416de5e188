/* Lists the files, links and folders of a tree, so that it can be copied and later compared with its copy. */
#pragma once

#include <glib.h>
#include <sys/stat.h>

/* A folder's entries follow it, in the order of a git tree. The first entry is the top folder. */
typedef struct {
    guint32 name; /* an offset into the listing's names */
    guint32 end;  /* the index that follows this entry and all below it */
    mode_t mode;
    gboolean marked; /* this and the last two members are for the caller, and start as zeroes */
    off_t size;
    struct timespec times[2]; /* as utimensat takes them */
    ino_t inode;
    struct timespec change_time;
} TreeEntry;

typedef struct {
    GArray *entries; /* TreeEntry */
    GString *names;
} TreeListing;

/* Lists the folders in `top`, with all below them. Returns NULL if a listing cannot describe them fully: they
 * hold hard links, special or sparse files, extended attributes, another owner's files or very deep folders.
 */
TreeListing *tree_listing_make(const char *top);
void tree_listing_free(TreeListing *listing);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TreeListing, tree_listing_free)

static inline TreeEntry *tree_listing_entry(const TreeListing *listing, guint index)
{
    return &g_array_index(listing->entries, TreeEntry, index);
}

static inline const char *tree_listing_name(const TreeListing *listing, guint index)
{
    return listing->names->str + tree_listing_entry(listing, index)->name;
}

/* The file is only for this program on this machine. */
gboolean tree_listing_save(const TreeListing *listing, const char *path);
/* NULL if the file is missing or damaged. */
TreeListing *tree_listing_load(const char *path);
