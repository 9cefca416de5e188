#include "daemon/scheduler/disk_space.h"

#include "matrix/model/error.h"

#include <sys/statvfs.h>

/* Unless limits.free_disk is set, one twentieth of the disk is kept free, up to these amounts. */
#define RESERVE_SHARE 20
#define MOST_RESERVED_BYTES (G_GINT64_CONSTANT(1) << 30)
#define MOST_RESERVED_FILES 10000

static gboolean measure(const Config *config, struct statvfs *disk)
{
    return statvfs(config->home, disk) == 0 && disk->f_blocks > 0;
}

gint64 disk_space_free_bytes(const Config *config)
{
    struct statvfs disk;
    return measure(config, &disk) ? (gint64)(disk.f_bavail * disk.f_frsize) : -1;
}

gboolean disk_space_check(const Config *config, GError **error)
{
    struct statvfs disk;
    if (!measure(config, &disk))
        return TRUE;
    /* A file system that creates inodes on demand reports a total of 0. */
    if (disk.f_favail < MIN(disk.f_files / RESERVE_SHARE, MOST_RESERVED_FILES))
        return heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE,
                           "the disk is full: it has room for only %" G_GUINT64_FORMAT " more files",
                           (guint64)disk.f_favail);

    gint64 room = (gint64)(disk.f_bavail * disk.f_frsize), size = (gint64)(disk.f_blocks * disk.f_frsize);
    gint64 reserve = config->free_disk ? config->free_disk : MIN(size / RESERVE_SHARE, MOST_RESERVED_BYTES);
    if (room >= reserve)
        return TRUE;
    g_autofree char *has = g_format_size_full(room, G_FORMAT_SIZE_IEC_UNITS);
    g_autofree char *needs = g_format_size_full(reserve, G_FORMAT_SIZE_IEC_UNITS);
    return heddle_fail(
        error, HEDDLE_ERROR_UNAVAILABLE,
        "the disk is full: it has %s free, and builds need %s (limits.free_disk in config.yml)", has, needs);
}
