#include "matrix/history/retention_rules.h"

#include "matrix/model/each.h"

#define MS_PER_SECOND 1000

static int compare_times(gconstpointer a, gconstpointer b)
{
    const RetentionItem *first = a, *second = b;
    return (first->time > second->time) - (first->time < second->time);
}

void retention_choose(GArray *items, gint64 max_seconds, gint64 max_bytes, gint64 now)
{
    g_array_sort(items, compare_times);
    RetentionItem *all = (RetentionItem *)items->data;
    gint64 bytes = 0;
    for (guint i = 0; i < items->len; i++)
        bytes += all[i].bytes;
    guint chosen = 0;
    for (guint i = 0; i < items->len; i++) {
        gboolean orphaned = all[i].time == 0;
        gboolean too_old = max_seconds && now - all[i].time > max_seconds * MS_PER_SECOND;
        if (all[i].needed || !(orphaned || too_old || (max_bytes && bytes > max_bytes)))
            continue;
        bytes -= all[i].bytes;
        all[chosen++] = all[i];
    }
    g_array_set_size(items, chosen);
}

static void add_ids(GHashTable *set, const GArray *ids)
{
    for (guint i = 0; i < ids->len; i++)
        g_hash_table_add(set, GSIZE_TO_POINTER(g_array_index(ids, gint64, i)));
}

ProtectedIds retention_protect(const OpenWork *work)
{
    ProtectedIds ids = {g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL), work->time};
    EACH (const Regression, regression, work->regressions) {
        g_hash_table_add(ids.cells, GSIZE_TO_POINTER(regression->last_good_cell));
        g_hash_table_add(ids.cells, GSIZE_TO_POINTER(regression->first_bad_cell));
        add_ids(ids.cells, regression->cells);
        if (regression->baselines)
            EACH (const Baseline, baseline, regression->baselines) {
                g_hash_table_add(ids.cells, GSIZE_TO_POINTER(baseline->good_cell));
                g_hash_table_add(ids.cells, GSIZE_TO_POINTER(baseline->bad_cell));
            }
        g_hash_table_add(ids.projects, GSIZE_TO_POINTER(regression->project_id));
    }
    add_ids(ids.cells, work->bisected_cells);
    add_ids(ids.cells, work->unfinished_cells);
    add_ids(ids.projects, work->unfinished_projects);
    return ids;
}

void protected_ids_clear(ProtectedIds *protected_ids)
{
    g_clear_pointer(&protected_ids->cells, g_hash_table_unref);
    g_clear_pointer(&protected_ids->projects, g_hash_table_unref);
}

void retention_mark_needed_cells(const ProtectedIds *protected_ids, GArray *items)
{
    for (guint i = 0; i < items->len; i++) {
        RetentionItem *item = &g_array_index(items, RetentionItem, i);
        item->needed =
            item->time >= protected_ids->time ||
            (item->time && g_hash_table_contains(protected_ids->cells, GSIZE_TO_POINTER(item->id)));
    }
}
