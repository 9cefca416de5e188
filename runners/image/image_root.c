#include "runners/image/image_root.h"

#include "matrix/model/error.h"
#include "runners/system/file_tree.h"
#include "runners/system/fs.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define BLOCK_BYTES 512

static const char *const REPLACED_FILES[] = {"passwd", "group", "hosts", "resolv.conf"};

static gboolean set_mode(const FTSENT *entry, mode_t owner)
{
    mode_t mode = entry->fts_statp->st_mode & ALLPERMS, wanted = (mode | owner) & ~(S_ISUID | S_ISGID);
    return mode == wanted || chmod(entry->fts_accpath, wanted) == 0;
}

static gboolean finish_entry(const FTSENT *entry)
{
    switch (entry->fts_info) {
    case FTS_D:
        return set_mode(entry, S_IRWXU);
    case FTS_F:
        return set_mode(entry, S_IRUSR | S_IWUSR | (entry->fts_statp->st_mode & 0111 ? S_IXUSR : 0));
    case FTS_DEFAULT:
        return unlink(entry->fts_accpath) == 0;
    case FTS_DNR:
    case FTS_ERR:
    case FTS_NS:
        errno = entry->fts_errno;
        return FALSE;
    default:
        return TRUE;
    }
}

static gboolean finish_files(const char *root, gint64 *bytes, GError **error)
{
    FTS *walk = fts_open((char *[]){(char *)root, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    if (!walk)
        return fs_fail(error, "read", root);
    gboolean done = TRUE;
    for (const FTSENT *entry; done && (entry = fts_read(walk));) {
        done = finish_entry(entry) || fs_fail(error, "keep", entry->fts_path);
        const struct stat *status = entry->fts_statp;
        if (entry->fts_info == FTS_F || entry->fts_info == FTS_D)
            *bytes += status->st_blocks * BLOCK_BYTES /
                      (entry->fts_info == FTS_F ? (gint64)MAX(status->st_nlink, 1) : 1);
    }
    /* At the end of a whole walk, fts_read sets errno to 0. */
    done = done && (errno == 0 || fs_fail(error, "read", root));
    fts_close(walk);
    return done;
}

static gboolean make_replaced_files(const char *root, GError **error)
{
    g_autofree char *etc = g_build_filename(root, "etc", NULL);
    struct stat status;
    if ((mkdir(etc, 0755) != 0 && errno != EEXIST) || lstat(etc, &status) != 0)
        return fs_fail(error, "make", etc);
    if (!S_ISDIR(status.st_mode))
        return heddle_fail(error, HEDDLE_ERROR_RECIPE,
                           "its /etc is not a folder; use an image in which it is");
    for (gsize i = 0; i < G_N_ELEMENTS(REPLACED_FILES); i++) {
        g_autofree char *path = g_build_filename(etc, REPLACED_FILES[i], NULL);
        if (lstat(path, &status) == 0 && S_ISREG(status.st_mode))
            continue;
        file_tree_remove(path);
        if (mknod(path, S_IFREG | 0644, 0) != 0)
            return fs_fail(error, "make", path);
    }
    return TRUE;
}

gboolean image_root_finish(const char *root, gint64 *bytes, GError **error)
{
    struct stat status;
    if (lstat(root, &status) != 0 || !S_ISDIR(status.st_mode))
        return heddle_fail(error, HEDDLE_ERROR_RECIPE, "its / is not a folder; use an image in which it is");
    *bytes = 0;
    return finish_files(root, bytes, error) && make_replaced_files(root, error);
}

gboolean image_check_size(gint64 bytes, gint64 max_bytes, GError **error)
{
    g_autofree char *limit = g_format_size_full(max_bytes, G_FORMAT_SIZE_IEC_UNITS);
    return bytes <= max_bytes ||
           heddle_fail(error, HEDDLE_ERROR_TOO_LARGE,
                       "it is larger than %s; use a smaller image, or raise images.max_size in config.yml",
                       limit);
}

gboolean image_check_room(const char *folder, gint64 bytes, GError **error)
{
    struct statvfs disk;
    if (statvfs(folder, &disk) != 0)
        return fs_fail(error, "read", folder);
    gint64 room = (gint64)(disk.f_bavail * disk.f_frsize);
    g_autofree char *needed = g_format_size(bytes), *left = g_format_size(room);
    return room >= bytes ||
           heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE,
                       "the disk is too full: it needs %s in %s, which has %s free; make room, or set "
                       "images.folder in config.yml",
                       needed, folder, left);
}
