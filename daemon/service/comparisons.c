#include "daemon/service/comparisons.h"

#include "daemon/service/history.h"
#include "matrix/history/comparison.h"
#include "runners/job/manifest.h"

GPtrArray *comparison_find_base(History *history, gint64 build)
{
    sqlite3_stmt *row =
        sql_query(history->transaction,
                  "SELECT hash, 'refs/heads/' || base_branch, source ->> 'ref' GLOB 'refs/heads/*' "
                  "FROM places JOIN builds ON id = build WHERE id = ?",
                  "i", build);
    if (!sql_next(history->transaction, row))
        return g_ptr_array_new();
    /* Without an explicit base, a branch is compared with whichever branch it was cut from. Any other ref is
     * compared with the default branch. */
    g_autofree char *ref = column_peek(row, 1)          ? column_text(row, 1)
                           : sqlite3_column_int(row, 2) ? NULL
                                                        : history_default_branch(history);
    const char *commit = column_peek(row, 0);
    history_start_at(history, commit);
    /* Even if a merge's first parent was built, there may be a later base behind its second parent. */
    history_read_more(history);
    for (;;) {
        g_autoptr(GPtrArray) base =
            timeline_find_base(history_commit_graph(history), history_records(history), ref, commit, build);
        if (base->len > 0 || !history_read_more(history))
            return g_steal_pointer(&base);
    }
}

static json_t *find_manifest(Transaction *transaction, const Cell *cell)
{
    sqlite3_stmt *row =
        sql_query(transaction, "SELECT manifest FROM manifests WHERE cell = ?", "i", cell->id);
    json_t *manifest = sql_next(transaction, row) ? column_json(row, 0) : NULL;
    /* A difference in this variable only repeats that the commit differs. */
    json_object_del(json_object_get(manifest, "environment"), "SOURCE_DATE_EPOCH");
    return manifest;
}

static void add_text_difference(json_t *differences, const char *input, const char *from, const char *to)
{
    if (g_strcmp0(from, to) != 0)
        json_array_append_new(differences, json_pack("{ss so so}", "input", input, "from", encode_text(from),
                                                     "to", encode_text(to)));
}

json_t *cells_compare_inputs(Transaction *transaction, const Cell *from, const Cell *to)
{
    g_autoptr(json_t) before = find_manifest(transaction, from);
    g_autoptr(json_t) after = find_manifest(transaction, to);
    json_t *differences = before && after ? manifest_compare_inputs(before, after) : json_array();
    if (from->outcome.cards->len > 0 && to->outcome.cards->len > 0) {
        const UsedCard *a = from->outcome.cards->pdata[0], *b = to->outcome.cards->pdata[0];
        add_text_difference(differences, "card.model", a->model, b->model);
        add_text_difference(differences, "card.driver", a->driver, b->driver);
    }
    return differences;
}

/* Sets the history's project to the build's, and returns its commit or null. */
static json_t *select_build(History *history, gint64 build)
{
    sqlite3_stmt *row = sql_query(history->transaction,
                                  "SELECT project, source ->> 'commit' FROM builds WHERE id = ?", "i", build);
    if (!sql_next(history->transaction, row))
        return json_null();
    history->project = sqlite3_column_int64(row, 0);
    return encode_text(column_peek(row, 1));
}

json_t *store_compare_builds(Store *store, gint64 head, gint64 base, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_read(store);
    g_auto(History) history = {.transaction = transaction};
    g_autoptr(json_t) json =
        json_pack("{sI so}", "head", (json_int_t)head, "head_commit", select_build(&history, head));
    g_autoptr(GPtrArray) records = base ? NULL : comparison_find_base(&history, head);
    g_autoptr(GPtrArray) merged = base ? NULL : history_merge_cells(&history, records);
    if (records && records->len > 0)
        base = ((const BuildRecord *)records->pdata[0])->build;
    g_autoptr(Comparison) comparison =
        comparison_new(merged ? merged : history_cells(&history, base), history_cells(&history, head));
    json_object_set_new(json, "base", base ? json_integer(base) : json_null());
    json_object_set_new(json, "base_commit", select_build(&history, base));
    json_object_update_new(json, comparison_to_json(comparison));
    return transaction_finish(transaction, error) ? g_steal_pointer(&json) : NULL;
}

static const Cell *find_last_passing(History *history, const Timeline *timeline, const Cell *cell)
{
    const Failure *first = cell->outcome.failures->pdata[0];
    g_autofree char *key = axes_key(cell->axes);
    for (guint i = timeline->entries->len; i-- > 0;) {
        const BuildRecord *record = g_array_index(timeline->entries, TimelineEntry, i).record;
        int at = result_summary_find(record->result_summary, key);
        if (result_summary_status(record->result_summary, at,
                                  &(FailureKey){first->signature, first->step, first->test}) !=
            FAILURE_ABSENT)
            continue;
        const GPtrArray *cells = history_cells(history, record->build);
        return (guint)at < cells->len ? cells->pdata[at] : NULL;
    }
    return NULL;
}

static const Cell *find_earlier(History *history, const Cell *cell)
{
    sqlite3_stmt *row = sql_query(
        history->transaction, "SELECT hash, coalesce(ref, '') FROM places WHERE build = ?", "i", cell->build);
    if (cell->outcome.state != CELL_FAILED || cell->outcome.failures->len == 0 ||
        !sql_next(history->transaction, row))
        return NULL;
    history_start_at(history, column_peek(row, 0));
    for (;;) {
        g_autoptr(Timeline) timeline = timeline_up_to(history_commit_graph(history), history_records(history),
                                                      column_peek(row, 1), column_peek(row, 0), cell->build);
        const Cell *passing = find_last_passing(history, history_load_summaries(history, timeline), cell);
        if (passing || !history_read_more(history))
            return passing;
    }
}

static json_t *passing_cell_to_json(History *history, const Cell *passed, const Cell *failed)
{
    if (!passed)
        return json_null();
    return json_pack("{sI sI so so so}", "cell", (json_int_t)passed->id, "build", (json_int_t)passed->build,
                     "commit", select_build(history, passed->build), "axes", axes_to_json(passed->axes),
                     "differences", cells_compare_inputs(history->transaction, passed, failed));
}

json_t *store_find_nearest(Store *store, const Cell *cell, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_read(store);
    g_auto(History) history = {.transaction = transaction};
    json_decref(select_build(&history, cell->build));
    const Cell *neighbour = comparison_find_neighbour(history_cells(&history, cell->build), cell);
    const Cell *earlier = find_earlier(&history, cell);
    g_autoptr(json_t) json =
        json_pack("{so so}", "neighbour", passing_cell_to_json(&history, neighbour, cell), "earlier",
                  passing_cell_to_json(&history, earlier, cell));
    return transaction_finish(transaction, error) ? g_steal_pointer(&json) : NULL;
}
