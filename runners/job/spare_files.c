/* A file counts as unchanged if it has the inode and the change time that it had when the workspace was
 * filled. No program can set that time, and a folder's covers its list of entries. A changed folder is made
 * anew, so that nothing of a step stays in its attributes, its size or the order of its entries.
 *
 * SEED.spare holds a folder for each finished cell, with a listing of the seed. Each marked entry of the
 * listing lies in that folder under its index, with all below it. */
#include "runners/job/spare_files.h"

#include "runners/job/workspace.h"
#include "runners/system/fs.h"
#include "runners/system/tree_listing.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/statfs.h>
#include <time.h>
#include <unistd.h>

#define SPARE_SUFFIX ".spare"
/* In a workspace, where steps see none of them. */
#define LISTING "seed-listing"
#define SPARE "spare"
#define LINK_TO_SPARES "seed-spares"
/* Below both of these, a copy takes too little time to be worth saving. */
#define MIN_ENTRIES 500
#define MIN_BYTES (16L * 1024 * 1024)

typedef struct {
    TreeListing *listing;
    int spare; /* a folder, or -1 */
} Transfer;

typedef struct {
    int seed, workspace;
} FolderPair;

static int open_folder(int parent, const char *name)
{
    return openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

/* These set the change time for every kind of write. tmpfs, for one, does not for a write through mmap. */
static gboolean has_exact_change_times(const char *path)
{
    struct statfs system;
    return statfs(path, &system) == 0 &&
           (system.f_type == EXT4_SUPER_MAGIC || system.f_type == XFS_SUPER_MAGIC ||
            system.f_type == BTRFS_SUPER_MAGIC);
}

static gboolean copy_file(FolderPair folders, const char *name, const TreeEntry *entry)
{
    int from = openat(folders.seed, name, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    if (from < 0)
        return FALSE;
    int to =
        openat(folders.workspace, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, entry->mode & ACCESSPERMS);
    off_t left = entry->size;
    /* This shares the blocks where the file system can. */
    for (ssize_t copied;
         to >= 0 && left > 0 && (copied = copy_file_range(from, NULL, to, NULL, left, 0)) > 0;)
        left -= copied;
    close(from);
    return to >= 0 && close(to) == 0 && left == 0;
}

static gboolean copy_link(FolderPair folders, const char *name)
{
    char text[PATH_MAX] = "";
    return readlinkat(folders.seed, name, text, sizeof text - 1) > 0 &&
           symlinkat(text, folders.workspace, name) == 0;
}

static gboolean fill_folder(const Transfer *transfer, FolderPair parents, const char *from, const char *to,
                            guint index);

static gboolean take_spare(const Transfer *transfer, int folder, guint index)
{
    TreeEntry *entry = tree_listing_entry(transfer->listing, index);
    if (!entry->marked)
        return FALSE;
    entry->marked = FALSE;
    g_autofree char *number = g_strdup_printf("%u", index);
    return renameat(transfer->spare, number, folder, tree_listing_name(transfer->listing, index)) == 0;
}

static gboolean copy_entry(const Transfer *transfer, FolderPair folders, guint index)
{
    const TreeEntry *entry = tree_listing_entry(transfer->listing, index);
    const char *name = tree_listing_name(transfer->listing, index);
    if (S_ISDIR(entry->mode))
        return mkdirat(folders.workspace, name, entry->mode | S_IRWXU) == 0 &&
               fill_folder(transfer, folders, name, name, index);
    return S_ISLNK(entry->mode) ? copy_link(folders, name) : copy_file(folders, name, entry);
}

static gboolean fill_entry(const Transfer *transfer, FolderPair folders, guint index)
{
    TreeEntry *entry = tree_listing_entry(transfer->listing, index);
    const char *name = tree_listing_name(transfer->listing, index);
    struct stat status;
    if (!(take_spare(transfer, folders.workspace, index) || copy_entry(transfer, folders, index)) ||
        utimensat(folders.workspace, name, entry->times, AT_SYMLINK_NOFOLLOW) != 0 ||
        fstatat(folders.workspace, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return FALSE;
    /* Most entries got their mode when they were made. */
    if (status.st_mode != entry->mode && !S_ISLNK(entry->mode) &&
        (fchmodat(folders.workspace, name, entry->mode & ALLPERMS, 0) != 0 ||
         fstatat(folders.workspace, name, &status, AT_SYMLINK_NOFOLLOW) != 0))
        return FALSE;
    entry->inode = status.st_ino;
    entry->change_time = status.st_ctim;
    return TRUE;
}

static gboolean fill_folder(const Transfer *transfer, FolderPair parents, const char *from, const char *to,
                            guint index)
{
    const TreeListing *listing = transfer->listing;
    FolderPair folders = {open_folder(parents.seed, from), open_folder(parents.workspace, to)};
    gboolean done = folders.seed >= 0 && folders.workspace >= 0;
    for (guint i = index + 1; done && i < tree_listing_entry(listing, index)->end;
         i = tree_listing_entry(listing, i)->end)
        done = fill_entry(transfer, folders, i);
    close(folders.seed);
    close(folders.workspace);
    return done;
}

/* Moves one finished cell's files to `destination`, and returns their listing. NULL if there are none. */
static TreeListing *claim_spare(const char *folder, const char *destination)
{
    g_autofree char *listing = g_build_filename(destination, LISTING, NULL);
    g_auto(GStrv) offered = fs_glob(folder, "*");
    for (GStrv path = offered; *path; path++)
        if (rename(*path, destination) == 0)
            return tree_listing_load(listing);
    return NULL;
}

static gboolean is_large(const TreeListing *listing)
{
    off_t bytes = 0;
    for (guint i = 0; i < listing->entries->len; i++)
        bytes += tree_listing_entry(listing, i)->size;
    return listing->entries->len >= MIN_ENTRIES || bytes >= MIN_BYTES;
}

/* File times come from a clock that moves only every few milliseconds. A change must get a later time than
 * those that were just noted. */
static void wait_for_next_tick(void)
{
    struct timespec before, now;
    clock_gettime(CLOCK_REALTIME_COARSE, &before);
    do {
        g_usleep(G_TIME_SPAN_MILLISECOND);
        clock_gettime(CLOCK_REALTIME_COARSE, &now);
    } while (now.tv_sec == before.tv_sec && now.tv_nsec == before.tv_nsec);
}

static gboolean fill_from_listing(const char *seed, const char *workspace)
{
    g_autofree char *spare = g_build_filename(workspace, SPARE, NULL);
    g_autofree char *spares = g_strconcat(seed, SPARE_SUFFIX, NULL);
    g_autoptr(TreeListing) listing = claim_spare(spares, spare) ?: tree_listing_make(seed);
    if (!listing)
        return FALSE;
    const Transfer transfer = {listing, open_folder(AT_FDCWD, spare)};
    gboolean filled = fill_folder(&transfer, (FolderPair){AT_FDCWD, AT_FDCWD}, seed, workspace, 0);
    if (transfer.spare >= 0) {
        close(transfer.spare);
        workspace_remove(spare);
    }
    g_autofree char *path = g_build_filename(workspace, LISTING, NULL);
    if (filled && is_large(listing) && fs_symlink(workspace, LINK_TO_SPARES, spares, NULL) &&
        tree_listing_save(listing, path))
        wait_for_next_tick();
    return filled;
}

gboolean spare_files_fill(const char *seed, const char *workspace, GError **error)
{
    if (has_exact_change_times(seed) && workspace_make_root(workspace, NULL) &&
        has_exact_change_times(workspace) && fill_from_listing(seed, workspace))
        return TRUE;
    workspace_remove(workspace);
    return workspace_copy(seed, workspace, error);
}

static gboolean is_unchanged(const TreeEntry *entry, const struct stat *status)
{
    /* An ext4 with small inodes has only whole seconds. */
    return status->st_ino == entry->inode && status->st_ctim.tv_sec == entry->change_time.tv_sec &&
           status->st_ctim.tv_nsec == entry->change_time.tv_nsec && status->st_ctim.tv_nsec != 0;
}

/* Returns whether the entry and all below it are unchanged. If not, moves the parts that are. */
static gboolean keep_below(const Transfer *transfer, int parent, const char *name, guint index)
{
    const TreeListing *listing = transfer->listing;
    const TreeEntry *entry = tree_listing_entry(listing, index);
    struct stat status;
    gboolean unchanged =
        fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) == 0 && is_unchanged(entry, &status);
    if (!S_ISDIR(entry->mode))
        return unchanged;
    int folder = open_folder(parent, name);
    if (folder < 0)
        return FALSE;
    for (guint i = index + 1; i < entry->end; i = tree_listing_entry(listing, i)->end)
        unchanged &= tree_listing_entry(listing, i)->marked =
            keep_below(transfer, folder, tree_listing_name(listing, i), i);
    for (guint i = index + 1; i < entry->end; i = tree_listing_entry(listing, i)->end) {
        TreeEntry *inner = tree_listing_entry(listing, i);
        g_autofree char *number = inner->marked && !unchanged ? g_strdup_printf("%u", i) : NULL;
        inner->marked =
            number && renameat(folder, tree_listing_name(listing, i), transfer->spare, number) == 0;
    }
    close(folder);
    return unchanged;
}

void spare_files_keep(const char *workspace)
{
    g_autofree char *path = g_build_filename(workspace, LISTING, NULL);
    g_autofree char *draft = g_build_filename(workspace, SPARE, NULL);
    g_autofree char *link = g_build_filename(workspace, LINK_TO_SPARES, NULL);
    g_autofree char *folder = g_file_read_link(link, NULL);
    g_autoptr(TreeListing) listing = folder ? tree_listing_load(path) : NULL;
    if (!listing || unlink(path) != 0 || mkdir(draft, 0700) != 0)
        return;
    /* The top folder has no inode in the listing, so it always counts as changed. */
    const Transfer transfer = {listing, open_folder(AT_FDCWD, draft)};
    keep_below(&transfer, AT_FDCWD, workspace, 0);
    close(transfer.spare);

    g_autofree char *saved = g_build_filename(draft, LISTING, NULL);
    g_autofree char *name = g_uuid_string_random();
    g_autofree char *offered = g_build_filename(folder, name, NULL);
    /* The build's folder may be gone, and must not be made again. */
    mkdir(folder, 0700);
    if (tree_listing_save(listing, saved))
        rename(draft, offered);
}
