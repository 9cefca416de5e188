#include "runners/gpu/lease.h"

#include "matrix/model/error.h"
#include "matrix/model/text.h"
#include "runners/sandbox/supervise.h"
#include "runners/system/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define WAIT_SECONDS 5
/* Shorter than the holder needs to start its next job, so that two Heddles take turns. */
#define TRY_EVERY_MS 5
#define MAX_NOTE_BYTES 8192
#define OPEN_FLAGS (O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK)

struct Lease {
    GArray *locks; /* file descriptors */
};

static const char *lock_folder(void)
{
    const char *folder = g_getenv("HEDDLE_GPU_LOCKS");
    return folder && *folder ? folder : "/run/lock";
}

static char *lock_path(const char *uuid)
{
    /* Old drivers put slashes in the UUID of a MIG instance. */
    g_autofree char *name = g_strdelimit(g_strconcat("heddle-", uuid, ".lock", NULL), "/", '-');
    return g_build_filename(lock_folder(), name, NULL);
}

static int open_lock(const char *uuid, GError **error)
{
    g_autofree char *path = lock_path(uuid);
    g_mkdir_with_parents(lock_folder(), 0777);
    /* In a folder such as /run/lock, O_CREAT is refused on a file that another user made. */
    int lock = open(path, O_RDWR | O_CREAT | O_EXCL | OPEN_FLAGS, 0666);
    if (lock >= 0)
        fchmod(lock, 0666);
    else if (errno == EEXIST)
        lock = open(path, O_RDWR | OPEN_FLAGS);
    if (lock < 0)
        heddle_fail(
            error, HEDDLE_ERROR_UNAVAILABLE,
            "the card cannot be leased: %s: %s. Set HEDDLE_GPU_LOCKS, for every Heddle on this machine, "
            "to one folder that they can all write",
            path, g_strerror(errno));
    return lock;
}

static gboolean wait_for_lock(int lock, gint64 deadline)
{
    while (flock(lock, LOCK_EX | LOCK_NB) != 0) {
        if (g_get_monotonic_time() > deadline || supervise_is_cancelled())
            return FALSE;
        g_usleep(TRY_EVERY_MS * G_TIME_SPAN_MILLISECOND);
    }
    return TRUE;
}

static void write_holder(int lock, const LeaseHolder *holder)
{
    g_autoptr(json_t) note =
        json_pack("{so sI sI sI}", "store", encode_text(holder->store), "build", (json_int_t)holder->build,
                  "cell", (json_int_t)holder->cell, "since", (json_int_t)clock_now());
    if (ftruncate(lock, 0) == 0)
        json_dumpfd(note, lock, JSON_COMPACT);
}

Lease *lease_take(char *const *uuids, const LeaseHolder *holder, GError **error)
{
    g_autoptr(Lease) lease = g_new(Lease, 1);
    lease->locks = g_array_new(FALSE, FALSE, sizeof(int));
    /* Every process locks in the same order, which prevents a deadlock. */
    g_auto(GStrv) sorted = g_strdupv((GStrv)uuids);
    text_sort(sorted, g_strv_length(sorted));
    gint64 deadline = g_get_monotonic_time() + WAIT_SECONDS * G_TIME_SPAN_SECOND;
    for (GStrv uuid = sorted; *uuid; uuid++) {
        int lock = open_lock(*uuid, error);
        if (lock < 0)
            return NULL;
        if (!wait_for_lock(lock, deadline)) {
            close(lock);
            heddle_fail(error, HEDDLE_ERROR_CONFLICT, "%s is leased outside this Heddle", *uuid);
            return NULL;
        }
        g_array_append_val(lease->locks, lock);
        write_holder(lock, holder);
    }
    return g_steal_pointer(&lease);
}

void lease_free(Lease *lease)
{
    for (guint i = 0; i < lease->locks->len; i++) {
        int lock = g_array_index(lease->locks, int, i);
        if (ftruncate(lock, 0) != 0)
            g_debug("a lock file keeps the name of its last holder");
        close(lock);
    }
    g_array_unref(lease->locks);
    g_free(lease);
}

LeaseHolder lease_look_up(const char *uuid)
{
    LeaseHolder holder = {0};
    g_autofree char *path = lock_path(uuid);
    int lock = open(path, O_RDONLY | OPEN_FLAGS);
    if (lock < 0)
        return holder;
    if (flock(lock, LOCK_SH | LOCK_NB) != 0) {
        char text[MAX_NOTE_BYTES];
        ssize_t length = read(lock, text, sizeof text);
        g_autoptr(json_t) note = json_loadb(text, MAX(length, 0), 0, NULL);
        holder = (LeaseHolder){TRUE, decode_text(note, "store"), decode_integer(note, "build"),
                               decode_integer(note, "cell"), decode_integer(note, "since")};
    }
    close(lock);
    return holder;
}

gboolean lease_check(const Card *card, GError **error)
{
    int lock = open_lock(card->uuid, error);
    return lock >= 0 && close(lock) == 0;
}
