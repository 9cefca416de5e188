#include "daemon/service/retention.h"

#include "daemon/service/branches.h"
#include "daemon/store/bisects.h"
#include "daemon/store/build_queue.h"
#include "daemon/store/deliveries.h"
#include "daemon/store/logs.h"
#include "daemon/store/projects.h"
#include "daemon/store/regressions.h"
#include "daemon/store/retention_items.h"
#include "daemon/store/test_runs.h"
#include "matrix/model/each.h"
#include "runners/image/image_store.h"
#include "runners/job/cache/cache_folder.h"
#include "runners/job/workspace.h"
#include "runners/system/clock.h"
#include "runners/system/fs.h"

#include <fts.h>
#include <stdio.h>
#include <sys/stat.h>

#define MS_PER_SECOND 1000
#define BLOCK_BYTES 512

typedef struct {
    Store *store;
    const Config *config;
    const int *stop;
    gint64 now;
    ProtectedIds protected_ids;
} RetentionSweep;

/* Removes one item. If the item must stay after all, the function sets its `needed` instead. */
typedef gboolean Remover(const RetentionSweep *sweep, RetentionItem *item, gconstpointer context,
                         GError **error);

static gboolean enforce_quota(const RetentionSweep *sweep, const char *what, const Quota *quota,
                              GArray *items, Remover *remove_one, gconstpointer context, GError **error)
{
    retention_choose(items, quota->age, quota->size, sweep->now);
    gint64 count = 0, bytes = 0;
    for (guint i = 0; i < items->len && !g_atomic_int_get(sweep->stop); i++) {
        RetentionItem *item = &g_array_index(items, RetentionItem, i);
        if (!remove_one(sweep, item, context, error))
            return FALSE;
        count += !item->needed;
        bytes += item->needed ? 0 : item->bytes;
    }
    g_autofree char *size = g_format_size_full(bytes, G_FORMAT_SIZE_IEC_UNITS);
    if (count)
        g_message("retention removed %s: %" G_GINT64_FORMAT ", of %s", what, count, size);
    return TRUE;
}

/* Returns the folder's size and the time of its last change. A file with several hard links is divided among
 * them. */
static RetentionItem measure_folder(const char *folder, gint64 id)
{
    RetentionItem item = {.id = id, .time = 1};
    FTS *walk = fts_open((char *[]){(char *)folder, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    for (const FTSENT *entry; walk && (entry = fts_read(walk));) {
        if (entry->fts_info != FTS_F && entry->fts_info != FTS_D)
            continue;
        const struct stat *status = entry->fts_statp;
        item.time = MAX(item.time, status->st_mtime * MS_PER_SECOND);
        if (entry->fts_info == FTS_F)
            item.bytes += status->st_blocks * BLOCK_BYTES / (gint64)MAX(status->st_nlink, 1);
    }
    if (walk)
        fts_close(walk);
    return item;
}

/* Moves the folder into the work folder, which is emptied at each start, so that half a mirror is never left
 * in place. Returns the new path. A folder that cannot be moved is removed where it is. */
static char *move_to_trash(Store *store, const char *folder)
{
    g_autofree char *work = store_work_folder(store);
    char *trash = g_strdup_printf("%s/expired-%08x", work, g_random_int());
    if (!workspace_make_folder(work, NULL) || rename(folder, trash) != 0)
        workspace_remove(folder);
    return trash;
}

static void discard(const RetentionSweep *sweep, const char *folder)
{
    g_autofree char *trash = move_to_trash(sweep->store, folder);
    workspace_remove(trash);
}

static gint64 id_in_name(const char *path)
{
    gint64 id = 0;
    g_ascii_string_to_signed(strrchr(path, '/') + 1, 10, 1, G_MAXINT64, &id, NULL);
    return id;
}

static GPtrArray *list_all_projects(Store *store, GError **error)
{
    return store_list_projects(store, VISIBILITY_ALL, &(Page){G_MAXINT64, G_MAXINT}, error);
}

/* The folders are listed before the projects, so that a newly added project's folder cannot look like an
 * orphan. */
static GStrv find_orphans(Store *store, GError **error)
{
    g_auto(GStrv) folders = fs_glob(store_folder(store), "{cache,mirrors}/*");
    g_autoptr(GPtrArray) projects = list_all_projects(store, error);
    if (!projects)
        return NULL;
    g_autoptr(GHashTable) ids = g_hash_table_new(NULL, NULL);
    EACH (const Project, project, projects)
        g_hash_table_add(ids, GSIZE_TO_POINTER(project->id));
    g_autoptr(GStrvBuilder) orphans = g_strv_builder_new();
    for (GStrv folder = folders; *folder; folder++) {
        gint64 id = id_in_name(*folder); /* 0 for the folders of `heddle run` */
        if (id && !g_hash_table_contains(ids, GSIZE_TO_POINTER(id)))
            g_strv_builder_add(orphans, *folder);
    }
    return g_strv_builder_end(orphans);
}

gboolean retention_move_orphans_to_trash(Store *store, GError **error)
{
    g_auto(GStrv) orphans = find_orphans(store, error);
    for (GStrv folder = orphans; folder && *folder; folder++)
        g_free(move_to_trash(store, *folder));
    return orphans != NULL;
}

/* If a poll is running when its project is deleted, the poll creates the mirror again. */
static gboolean remove_orphans(const RetentionSweep *sweep, GError **error)
{
    g_auto(GStrv) orphans = find_orphans(sweep->store, error);
    for (GStrv folder = orphans; folder && *folder; folder++)
        discard(sweep, *folder);
    return orphans != NULL;
}

static gboolean prune_scopes(const RetentionSweep *sweep, GError **error)
{
    g_autoptr(GPtrArray) projects = list_all_projects(sweep->store, error);
    if (!projects)
        return FALSE;
    EACH (const Project, project, projects) {
        g_auto(GStrv) ended = store_list_ended_refs(sweep->store, project->id, error);
        if (!ended)
            return FALSE;
        g_autofree char *cache = project_cache(sweep->config->home, project->id, NULL);
        cache_folder_prune(cache, ended);
    }
    return TRUE;
}

static gboolean remove_artifacts(const RetentionSweep *sweep, RetentionItem *item,
                                 G_GNUC_UNUSED gconstpointer context, G_GNUC_UNUSED GError **error)
{
    g_autofree char *folder = store_artifacts_folder(sweep->store, item->id);
    discard(sweep, folder);
    return TRUE;
}

static gboolean prune_artifacts(const RetentionSweep *sweep, GError **error)
{
    g_auto(GStrv) folders = fs_glob(store_folder(sweep->store), "artifacts/*");
    g_autoptr(GArray) items = g_array_new(FALSE, FALSE, sizeof(RetentionItem));
    for (GStrv folder = folders; *folder && !g_atomic_int_get(sweep->stop); folder++) {
        RetentionItem item = measure_folder(*folder, id_in_name(*folder));
        if (item.id)
            g_array_append_val(items, item);
    }
    if (!store_fill_cell_times(sweep->store, items, error))
        return FALSE;
    retention_mark_needed_cells(&sweep->protected_ids, items);
    return enforce_quota(sweep, "cells' artifacts", &sweep->config->retention.artifacts, items,
                         remove_artifacts, NULL, error);
}

/* Any process of this home, including `heddle run`, may still use the folder until the time limit has passed
 * since its last change. */
static gboolean may_be_in_use(const RetentionSweep *sweep, const RetentionItem *item)
{
    return sweep->now - item->time < sweep->config->time_limit * MS_PER_SECOND;
}

static gboolean remove_if_unused(const RetentionSweep *sweep, RetentionItem *item, gconstpointer folders,
                                 G_GNUC_UNUSED GError **error)
{
    const char *folder = ((const char *const *)folders)[item->id];
    RetentionItem current = measure_folder(folder, 0);
    if (!(item->needed = may_be_in_use(sweep, &current)))
        discard(sweep, folder);
    return TRUE;
}

/* For folders that each belong to a project, and are named by its id. `needed` may be NULL. */
static gboolean prune_folders(const RetentionSweep *sweep, const char *what, const char *pattern,
                              const Quota *quota, GHashTable *needed, GError **error)
{
    g_auto(GStrv) folders = fs_glob(sweep->config->home, pattern);
    g_autoptr(GArray) items = g_array_new(FALSE, FALSE, sizeof(RetentionItem));
    for (gint64 i = 0; folders[i] && !g_atomic_int_get(sweep->stop); i++) {
        RetentionItem item = measure_folder(folders[i], i);
        item.needed = may_be_in_use(sweep, &item) ||
                      (needed && g_hash_table_contains(needed, GSIZE_TO_POINTER(id_in_name(folders[i]))));
        g_array_append_val(items, item);
    }
    return enforce_quota(sweep, what, quota, items, remove_if_unused, folders, error);
}

static void prune_images(const Config *config)
{
    const Quota *quota = &config->retention.images;
    gint64 bytes = 0;
    guint count = image_store_prune(config->images_folder, quota->age, quota->size, &bytes);
    g_autofree char *size = g_format_size_full(bytes, G_FORMAT_SIZE_IEC_UNITS);
    if (count)
        g_message("retention removed images and their layers: %u, of %s", count, size);
}

static gboolean remove_log(const RetentionSweep *sweep, RetentionItem *item,
                           G_GNUC_UNUSED gconstpointer context, GError **error)
{
    return store_expire_log(sweep->store, item->id, error);
}

static gboolean remove_test_runs(const RetentionSweep *sweep, RetentionItem *item,
                                 G_GNUC_UNUSED gconstpointer context, GError **error)
{
    return store_delete_test_runs(sweep->store, item->id, TRUE, error);
}

static gboolean prune_test_runs(const RetentionSweep *sweep, GError **error)
{
    const Quota *quota = &sweep->config->retention.tests;
    /* Measuring the runs reads them all. */
    if (!quota->age && (!quota->size || store_size(sweep->store) <= quota->size))
        return TRUE;
    g_autoptr(GArray) cells = store_list_cells_with_test_runs(sweep->store, error);
    if (!cells)
        return FALSE;
    retention_mark_needed_cells(&sweep->protected_ids, cells);
    return enforce_quota(sweep, "cells' test runs", quota, cells, remove_test_runs, NULL, error);
}

static gboolean prune_logs(const RetentionSweep *sweep, GError **error)
{
    g_autoptr(GArray) logs = store_list_logs(sweep->store, error);
    if (!logs)
        return FALSE;
    retention_mark_needed_cells(&sweep->protected_ids, logs);
    return enforce_quota(sweep, "logs", &sweep->config->retention.logs, logs, remove_log, NULL, error);
}

static gboolean protect_open_work(Store *store, ProtectedIds *protected_ids, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_read(store);
    gint64 time = clock_now();
    g_autoptr(GPtrArray) regressions = regressions_list_open(transaction);
    g_autoptr(GArray) bisected = bisects_list_running_cells(transaction);
    g_autoptr(GArray) cells = build_queue_list_cells(transaction);
    g_autoptr(GArray) projects = build_queue_list_projects(transaction);
    *protected_ids = retention_protect(&(OpenWork){regressions, bisected, cells, projects, time});
    return transaction_finish(transaction, error);
}

static gboolean protect_baseline(Store *store, const BuiltBranch *branch, GHashTable *cells, GError **error)
{
    g_autoptr(BranchStatus) status = branch_find_status(store, branch->project, branch->ref, error);
    if (!status)
        return FALSE;
    EACH (const Cell, cell, status->cells)
        g_hash_table_add(cells, GSIZE_TO_POINTER(cell->id));
    return TRUE;
}

/* Adds the cells that make up each branch's present status. */
static gboolean protect_baselines(Store *store, GHashTable *cells, GError **error)
{
    g_autoptr(GPtrArray) branches = store_list_built_branches(store, error);
    if (!branches)
        return FALSE;
    EACH (const BuiltBranch, branch, branches)
        if (!protect_baseline(store, branch, cells, error))
            return FALSE;
    return TRUE;
}

gboolean retention_apply(Store *store, const Config *config, const int *stop, GError **error)
{
    g_auto(ProtectedIds) protected_ids = {0};
    if (!protect_open_work(store, &protected_ids, error) ||
        !protect_baselines(store, protected_ids.cells, error))
        return FALSE;
    const RetentionSweep sweep = {store, config, stop, protected_ids.time, protected_ids};
    const Retention *quotas = &config->retention;
    prune_images(config);
    /* The database comes last: on a full disk, it needs room even to delete. */
    return prune_artifacts(&sweep, error) && remove_orphans(&sweep, error) && prune_scopes(&sweep, error) &&
           prune_folders(&sweep, "projects' caches", "cache/*", &quotas->caches, NULL, error) &&
           prune_folders(&sweep, "projects' mirrors", "mirrors/*", &quotas->mirrors, protected_ids.projects,
                         error) &&
           prune_logs(&sweep, error) && prune_test_runs(&sweep, error) && store_shrink(store, stop, error);
}
