#include "runners/job/cache/machine_files.h"

#include "runners/sandbox/root_fs.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* In a seed: the time of the last change below each path, as the first cell that asked found it. */
#define LAST_CHANGES "last-changes.json"
#define MAX_THREADS 8

/* No program can set the change time back, and that of a folder covers what is removed from it. */
static gint64 change_time(const struct stat *status)
{
    return status->st_ctim.tv_sec * G_USEC_PER_SEC + status->st_ctim.tv_nsec / 1000;
}

static gboolean is_hidden(const Job *job, const char *path)
{
    return g_str_equal(path, HOST_ROOT_FS.masked) || g_strcmp0(path, job->sandbox.hidden) == 0;
}

/* Python rewrites __pycache__ by itself, from sources that are looked at. */
static gboolean is_passed_over(const char *name)
{
    return g_str_equal(name, ".") || g_str_equal(name, "..") || g_str_equal(name, "__pycache__");
}

/* Threads share the folders. Each puts the folders that it finds into the queue. */
typedef struct {
    const Job *job;
    GAsyncQueue *folders; /* paths; the walk itself stands for the end */
    int unfinished;       /* the number of folders in the queue or being read */
} Walk;

typedef struct {
    Walk *walk;
    gint64 last_change;
} Walker;

static void read_folder(Walker *walker, const char *path)
{
    Walk *walk = walker->walk;
    DIR *folder = opendir(path);
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        struct stat status;
        if (is_passed_over(entry->d_name) ||
            fstatat(dirfd(folder), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0)
            continue;
        g_autofree char *inner = S_ISDIR(status.st_mode) ? g_build_filename(path, entry->d_name, NULL) : NULL;
        if (inner && is_hidden(walk->job, inner))
            continue;
        walker->last_change = MAX(walker->last_change, change_time(&status));
        if (inner) {
            g_atomic_int_inc(&walk->unfinished);
            g_async_queue_push(walk->folders, g_steal_pointer(&inner));
        }
    }
    if (folder)
        closedir(folder);
}

static gpointer read_folders(gpointer context)
{
    Walker *walker = context;
    Walk *walk = walker->walk;
    for (gpointer path; (path = g_async_queue_pop(walk->folders)) != walk;) {
        read_folder(walker, path);
        g_free(path);
        if (g_atomic_int_dec_and_test(&walk->unfinished))
            break;
    }
    g_async_queue_push(walk->folders, walk);
    return NULL;
}

/* The build's other cells wait for the answer, so their cores are free. */
static gint64 find_last_change_in(const Job *job, const char *path)
{
    g_autoptr(GAsyncQueue) folders = g_async_queue_new();
    Walk walk = {job, folders, 1};
    g_async_queue_push(folders, g_strdup(path));
    Walker walkers[MAX_THREADS];
    GThread *threads[MAX_THREADS];
    guint count = MIN(g_get_num_processors(), MAX_THREADS);
    for (guint i = 0; i < count; i++) {
        walkers[i] = (Walker){&walk, 0};
        threads[i] = g_thread_new("walk", read_folders, &walkers[i]);
    }
    gint64 last = 0;
    for (guint i = 0; i < count; i++) {
        g_thread_join(threads[i]);
        last = MAX(last, walkers[i].last_change);
    }
    return last;
}

static gint64 find_last_change(const Job *job, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return 0;
    gint64 below = S_ISDIR(status.st_mode) ? find_last_change_in(job, path) : 0;
    return MAX(below, change_time(&status));
}

static void add_system(GPtrArray *paths)
{
    g_ptr_array_add(paths, (char *)HOST_ROOT_FS.system);
    for (const char *const *folder = HOST_ROOT_FS.top_folders; *folder; folder++)
        if (!g_file_test(*folder, G_FILE_TEST_IS_SYMLINK))
            g_ptr_array_add(paths, (char *)*folder);
    /* The kernel's files have the time at which they were first looked at. */
    for (const char *const *file = HOST_ROOT_FS.files; *file; file++)
        if (!g_str_has_prefix(*file, "/sys/"))
            g_ptr_array_add(paths, (char *)*file);
}

/* An item may be NULL. */
static GPtrArray *list_paths(const Job *job)
{
    const Inventory *inventory = job->inventory;
    const Toolkit *toolkit = inventory_find_toolkit(inventory, axes_get(job->axes, AXIS_CUDA));
    const Compiler *compiler = inventory_cell_compiler(inventory, job->axes);
    GPtrArray *paths = g_ptr_array_new();
    /* An image never changes. */
    if (!inventory->image)
        add_system(paths);
    g_ptr_array_add(paths, toolkit && !toolkit->of_image ? toolkit->root : NULL);
    g_ptr_array_add(paths, toolkit ? toolkit->cross_dir : NULL);
    g_ptr_array_add(paths, compiler && !compiler->of_image ? compiler->root : NULL);
    g_ptr_array_add(paths, (char *)inventory->packages_root);
    return paths;
}

gboolean machine_files_changed_since(const Job *job, gint64 time)
{
    g_autofree char *name = g_build_filename(job->seed, LAST_CHANGES, NULL);
    int file = open(name, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (file < 0)
        return TRUE;
    flock(file, LOCK_EX);
    g_autoptr(json_t) known = json_loadfd(file, 0, NULL) ?: json_object();
    g_autoptr(GPtrArray) paths = list_paths(job);
    gboolean changed = FALSE;
    for (guint i = 0; i < paths->len && !changed; i++) {
        const char *path = paths->pdata[i];
        if (path && !json_object_get(known, path))
            json_object_set_new(known, path, json_integer(find_last_change(job, path)));
        const json_t *last = path ? json_object_get(known, path) : NULL;
        changed = path && (!last || json_integer_value(last) >= time);
    }
    lseek(file, 0, SEEK_SET);
    json_dumpfd(known, file, JSON_COMPACT);
    close(file);
    return changed;
}
