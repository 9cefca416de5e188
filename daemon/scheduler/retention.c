#include "daemon/scheduler/retention.h"

#include "daemon/store/deliveries.h"
#include "daemon/store/logs.h"
#include "daemon/store/projects.h"
#include "matrix/model/each.h"
#include "runners/job/cache_folder.h"
#include "runners/job/workspace.h"
#include "runners/system/tree.h"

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
    Needs needs;
} Round;

static int compare_times(gconstpointer a, gconstpointer b)
{
    const Keepsake *first = a, *second = b;
    return (first->time > second->time) - (first->time < second->time);
}

void retention_choose(GArray *keepsakes, const Quota *quota, gint64 now)
{
    g_array_sort(keepsakes, compare_times);
    Keepsake *all = (Keepsake *)keepsakes->data;
    gint64 bytes = 0;
    for (guint i = 0; i < keepsakes->len; i++)
        bytes += all[i].bytes;
    guint chosen = 0;
    for (guint i = 0; i < keepsakes->len; i++) {
        gboolean orphaned = all[i].time == 0;
        gboolean too_old = quota->age && now - all[i].time > quota->age * MS_PER_SECOND;
        if (all[i].needed || !(orphaned || too_old || (quota->size && bytes > quota->size)))
            continue;
        bytes -= all[i].bytes;
        all[chosen++] = all[i];
    }
    g_array_set_size(keepsakes, chosen);
}

/* Removes one, and may find that it should stay after all, which it says by `needed`. */
typedef gboolean Remover(const Round *round, Keepsake *keepsake, gconstpointer context, GError **error);

static gboolean enforce(const Round *round, const char *what, const Quota *quota, GArray *keepsakes,
                        Remover *remove_one, gconstpointer context, GError **error)
{
    retention_choose(keepsakes, quota, round->now);
    gint64 count = 0, bytes = 0;
    for (guint i = 0; i < keepsakes->len && !g_atomic_int_get(round->stop); i++) {
        Keepsake *keepsake = &g_array_index(keepsakes, Keepsake, i);
        if (!remove_one(round, keepsake, context, error))
            return FALSE;
        count += !keepsake->needed;
        bytes += keepsake->needed ? 0 : keepsake->bytes;
    }
    g_autofree char *size = g_format_size_full(bytes, G_FORMAT_SIZE_IEC_UNITS);
    if (count)
        g_message("retention removed %s: %" G_GINT64_FORMAT ", of %s", what, count, size);
    return TRUE;
}

/* Its size, and the time of the last change in it. A file with several names is shared out among them. */
static Keepsake survey(const char *folder, gint64 id)
{
    Keepsake keepsake = {.id = id, .time = 1};
    FTS *walk = fts_open((char *[]){(char *)folder, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    for (const FTSENT *entry; walk && (entry = fts_read(walk));) {
        if (entry->fts_info != FTS_F && entry->fts_info != FTS_D)
            continue;
        const struct stat *status = entry->fts_statp;
        keepsake.time = MAX(keepsake.time, status->st_mtime * MS_PER_SECOND);
        if (entry->fts_info == FTS_F)
            keepsake.bytes += status->st_blocks * BLOCK_BYTES / (gint64)MAX(status->st_nlink, 1);
    }
    if (walk)
        fts_close(walk);
    return keepsake;
}

/* Moves it to the work folder, which each start empties, so that half of a mirror is never left in place.
 * Returns its new path. One that cannot be moved is removed where it is. */
static char *set_aside(Store *store, const char *folder)
{
    g_autofree char *work = store_work_folder(store);
    char *bin = g_strdup_printf("%s/expired-%08x", work, g_random_int());
    if (!workspace_make_folder(work, NULL) || rename(folder, bin) != 0)
        workspace_remove(folder);
    return bin;
}

static void discard(const Round *round, const char *folder)
{
    g_autofree char *bin = set_aside(round->store, folder);
    workspace_remove(bin);
}

static gint64 id_in_name(const char *path)
{
    gint64 id = 0;
    g_ascii_string_to_signed(strrchr(path, '/') + 1, 10, 1, G_MAXINT64, &id, NULL);
    return id;
}

static GPtrArray *list_all_projects(Store *store, GError **error)
{
    return store_list_projects(store, SIGHT_ALL, &(Page){G_MAXINT64, G_MAXINT}, error);
}

/* The folders are listed first, so that none can belong to a project that is newer than the list of projects.
 */
static GStrv find_orphans(Store *store, GError **error)
{
    g_auto(GStrv) folders = tree_match(store_folder(store), "{cache,mirrors}/*");
    g_autoptr(GPtrArray) projects = list_all_projects(store, error);
    if (!projects)
        return NULL;
    g_autoptr(GHashTable) ids = g_hash_table_new(NULL, NULL);
    EACH (const Project, project, projects)
        g_hash_table_add(ids, GSIZE_TO_POINTER(project->id));
    g_autoptr(GStrvBuilder) orphans = g_strv_builder_new();
    for (GStrv folder = folders; *folder; folder++) {
        gint64 id = id_in_name(*folder); /* 0 for those of `heddle run` */
        if (id && !g_hash_table_contains(ids, GSIZE_TO_POINTER(id)))
            g_strv_builder_add(orphans, *folder);
    }
    return g_strv_builder_end(orphans);
}

gboolean retention_set_orphans_aside(Store *store, GError **error)
{
    g_auto(GStrv) orphans = find_orphans(store, error);
    for (GStrv folder = orphans; folder && *folder; folder++)
        g_free(set_aside(store, *folder));
    return orphans != NULL;
}

/* A poll that was under way when its project was deleted makes the mirror again. */
static gboolean remove_orphans(const Round *round, GError **error)
{
    g_auto(GStrv) orphans = find_orphans(round->store, error);
    for (GStrv folder = orphans; folder && *folder; folder++)
        discard(round, *folder);
    return orphans != NULL;
}

static gboolean prune_scopes(const Round *round, GError **error)
{
    g_autoptr(GPtrArray) projects = list_all_projects(round->store, error);
    if (!projects)
        return FALSE;
    EACH (const Project, project, projects) {
        g_auto(GStrv) ended = store_list_ended_refs(round->store, project->id, error);
        if (!ended)
            return FALSE;
        g_autofree char *cache = project_cache(round->config->home, project->id, NULL);
        cache_folder_prune(cache, ended);
    }
    return TRUE;
}

static gboolean remove_artifacts(const Round *round, Keepsake *keepsake, G_GNUC_UNUSED gconstpointer context,
                                 G_GNUC_UNUSED GError **error)
{
    g_autofree char *folder = store_artifacts_folder(round->store, keepsake->id);
    discard(round, folder);
    return TRUE;
}

static gboolean thin_artifacts(const Round *round, GError **error)
{
    g_auto(GStrv) folders = tree_match(store_folder(round->store), "artifacts/*");
    g_autoptr(GArray) keepsakes = g_array_new(FALSE, FALSE, sizeof(Keepsake));
    for (GStrv folder = folders; *folder && !g_atomic_int_get(round->stop); folder++) {
        Keepsake keepsake = survey(*folder, id_in_name(*folder));
        if (keepsake.id)
            g_array_append_val(keepsakes, keepsake);
    }
    return store_date_by_cells(round->store, &round->needs, keepsakes, error) &&
           enforce(round, "cells' artifacts", &round->config->retention.artifacts, keepsakes,
                   remove_artifacts, NULL, error);
}

/* Any process of this home may be at work in it, `heddle run` too, until the time limit has passed. */
static gboolean may_be_in_use(const Round *round, const Keepsake *keepsake)
{
    return round->now - keepsake->time < round->config->time_limit * MS_PER_SECOND;
}

static gboolean remove_if_unused(const Round *round, Keepsake *keepsake, gconstpointer folders,
                                 G_GNUC_UNUSED GError **error)
{
    const char *folder = ((const char *const *)folders)[keepsake->id];
    Keepsake by_now = survey(folder, 0);
    if (!(keepsake->needed = may_be_in_use(round, &by_now)))
        discard(round, folder);
    return TRUE;
}

/* For folders that each belong to a project, and are named by its id. `needed` may be NULL. */
static gboolean thin_folders(const Round *round, const char *what, const char *pattern, const Quota *quota,
                             GHashTable *needed, GError **error)
{
    g_auto(GStrv) folders = tree_match(round->config->home, pattern);
    g_autoptr(GArray) keepsakes = g_array_new(FALSE, FALSE, sizeof(Keepsake));
    for (gint64 i = 0; folders[i] && !g_atomic_int_get(round->stop); i++) {
        Keepsake keepsake = survey(folders[i], i);
        keepsake.needed = may_be_in_use(round, &keepsake) ||
                          (needed && g_hash_table_contains(needed, GSIZE_TO_POINTER(id_in_name(folders[i]))));
        g_array_append_val(keepsakes, keepsake);
    }
    return enforce(round, what, quota, keepsakes, remove_if_unused, folders, error);
}

static gboolean remove_log(const Round *round, Keepsake *keepsake, G_GNUC_UNUSED gconstpointer context,
                           GError **error)
{
    return store_expire_log(round->store, keepsake->id, error);
}

static gboolean thin_logs(const Round *round, GError **error)
{
    g_autoptr(GArray) logs = store_list_logs(round->store, &round->needs, error);
    return logs && enforce(round, "logs", &round->config->retention.logs, logs, remove_log, NULL, error) &&
           store_shrink(round->store, round->stop, error);
}

gboolean retention_apply(Store *store, const Config *config, const int *stop, GError **error)
{
    g_auto(Needs) needs = {0};
    if (!store_find_needs(store, &needs, error))
        return FALSE;
    const Round round = {store, config, stop, needs.time, needs};
    const Retention *quotas = &config->retention;
    /* Logs come last: on a full disk, the database needs room even to delete. */
    return thin_artifacts(&round, error) && remove_orphans(&round, error) && prune_scopes(&round, error) &&
           thin_folders(&round, "projects' caches", "cache/*", &quotas->caches, NULL, error) &&
           thin_folders(&round, "projects' mirrors", "mirrors/*", &quotas->mirrors, needs.projects, error) &&
           thin_logs(&round, error);
}
