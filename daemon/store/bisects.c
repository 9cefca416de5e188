#include "daemon/store/bisects.h"

#include "daemon/store/rows.h"

/* The probes come as one column, so that a list of bisects takes one query. */
#define SELECT_BISECTS                                                                                   \
    "SELECT b.id, project, regression, episode, signature, step, test, cell, cells.build, axes, axis, "  \
    "candidates, background, b.state, summary, coalesce(last_good, -1), coalesce(first_bad, -1), "       \
    "(SELECT json_group_array(json_array(probes.build, candidate, verdict)) FROM probes WHERE bisect = " \
    "b.id), b.created_at, b.finished_at, name, (SELECT branch FROM regressions WHERE id = regression), " \
    "b.performance "                                                                                     \
    "FROM bisects b CROSS JOIN projects ON projects.id = project CROSS JOIN cells ON cells.id = cell WHERE "

void bisects_insert(Transaction *transaction, Bisect *bisect)
{
    sql_run(
        transaction,
        "INSERT INTO bisects (project, regression, episode, signature, step, test, cell, axis, candidates, "
        "background, state, created_at, performance) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        "inntttitjdtid", bisect->project_id, bisect->regression, bisect->episode, bisect->signature,
        bisect->step, bisect->test, bisect->cell, bisect->axis,
        encode_list(bisect->candidates, (Encoder)encode_text), bisect->background,
        BISECT_STATE_NAMES[bisect->state], bisect->created_at, bisect->performance);
    bisect->id = sql_inserted_id(transaction);
}

void bisects_save_progress(Transaction *transaction, const Bisect *bisect)
{
    sql_run(
        transaction,
        "UPDATE bisects SET state = ?, summary = ?, last_good = nullif(?, -1), first_bad = nullif(?, -1), "
        "finished_at = ? WHERE id = ?",
        "ttddni", BISECT_STATE_NAMES[bisect->state], bisect->summary, bisect->last_good, bisect->first_bad,
        bisect->finished_at, bisect->id);
}

void bisects_set_foreground(Transaction *transaction, gint64 id)
{
    sql_run(transaction, "UPDATE bisects SET background = FALSE WHERE id = ?", "i", id);
    sql_run(transaction,
            "UPDATE builds SET background = FALSE "
            "WHERE state = 'queued' AND id IN (SELECT build FROM probes WHERE bisect = ?)",
            "i", id);
}

void bisects_rename_signature(Transaction *transaction, gint64 project, const char *from, const char *to)
{
    sql_run(transaction, "UPDATE bisects SET signature = ?3 WHERE project = ?1 AND signature = ?2", "itt",
            project, from, to);
}

void bisects_change_regression(Transaction *transaction, gint64 from, gint64 to)
{
    sql_run(
        transaction,
        "UPDATE bisects SET regression = (SELECT id FROM regressions WHERE id = ?2) WHERE regression = ?1",
        "ii", from, to);
}

void bisects_insert_probe(Transaction *transaction, gint64 bisect, gint64 build, int candidate)
{
    sql_run(transaction, "INSERT INTO probes (build, bisect, candidate) VALUES (?, ?, ?)", "iid", build,
            bisect, candidate);
}

void bisects_mark_probe(Transaction *transaction, gint64 build, BisectMark mark)
{
    sql_run(transaction, "UPDATE probes SET verdict = ? WHERE build = ?", "ti", BISECT_MARK_NAMES[mark],
            build);
}

static GPtrArray *read_candidates(sqlite3_stmt *row, int column)
{
    g_autoptr(json_t) list = column_json(row, column);
    GPtrArray *candidates = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < json_array_size(list); i++)
        g_ptr_array_add(candidates, g_strdup(json_string_value(json_array_get(list, i))));
    return candidates;
}

static GArray *read_probes(sqlite3_stmt *row, int column)
{
    g_autoptr(json_t) list = column_json(row, column);
    GArray *probes = g_array_new(FALSE, FALSE, sizeof(BisectProbe));
    size_t i;
    const json_t *fields;
    json_array_foreach (list, i, fields) {
        BisectProbe probe = {json_integer_value(json_array_get(fields, 0)),
                             (int)json_integer_value(json_array_get(fields, 1)),
                             decode_name(BISECT_MARK_NAMES, json_string_value(json_array_get(fields, 2)),
                                         BISECT_MARK_UNTRIED)};
        g_array_append_val(probes, probe);
    }
    return probes;
}

static gpointer read_bisect(sqlite3_stmt *row)
{
    g_autoptr(json_t) axes = column_json(row, 9);
    Bisect *bisect = g_new(Bisect, 1);
    *bisect = (Bisect){
        .id = sqlite3_column_int64(row, 0),
        .project_id = sqlite3_column_int64(row, 1),
        .regression = sqlite3_column_int64(row, 2),
        .episode = sqlite3_column_int64(row, 3),
        .signature = column_text(row, 4),
        .step = column_text(row, 5),
        .test = column_text(row, 6),
        .cell = sqlite3_column_int64(row, 7),
        .build = sqlite3_column_int64(row, 8),
        .axes = axes_from_json(axes),
        .axis = column_text(row, 10),
        .candidates = read_candidates(row, 11),
        .background = sqlite3_column_int(row, 12),
        .state = column_name(row, 13, BISECT_STATE_NAMES),
        .summary = column_text(row, 14),
        .last_good = sqlite3_column_int(row, 15),
        .first_bad = sqlite3_column_int(row, 16),
        .probes = read_probes(row, 17),
        .created_at = sqlite3_column_int64(row, 18),
        .finished_at = sqlite3_column_int64(row, 19),
        .project = column_text(row, 20),
        .branch = column_text(row, 21),
        .performance = sqlite3_column_int(row, 22),
    };
    return bisect;
}

Bisect *bisects_find_of_probe(Transaction *transaction, gint64 build)
{
    sqlite3_stmt *row = sql_query(
        transaction, SELECT_BISECTS "b.id = (SELECT bisect FROM probes WHERE probes.build = ?)", "i", build);
    return sql_next(transaction, row) ? read_bisect(row) : NULL;
}

gint64 bisects_find_running(Transaction *transaction, gint64 regression)
{
    sqlite3_stmt *row = sql_query(
        transaction, "SELECT id FROM bisects WHERE regression = ? AND axis IS NULL AND state = 'running'",
        "i", regression);
    return sql_number(transaction, row);
}

gboolean bisects_has_running(Transaction *transaction, gint64 project)
{
    sqlite3_stmt *row = sql_query(
        transaction, "SELECT 1 FROM bisects WHERE project = ? AND state = 'running' AND axis IS NULL", "i",
        project);
    return sql_next(transaction, row);
}

GArray *bisects_list_running_cells(Transaction *transaction)
{
    return sql_ids(transaction,
                   sql_query(transaction, "SELECT cell FROM bisects WHERE state = 'running'", ""));
}

gboolean bisects_are_automatic(Transaction *transaction, gint64 project)
{
    sqlite3_stmt *row = sql_query(transaction, "SELECT auto_bisect FROM projects WHERE id = ?", "i", project);
    return sql_number(transaction, row) != 0;
}

GPtrArray *store_list_bisects(Store *store, const BisectFilter *filter, Visibility visibility,
                              const Page *page, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_read(store);
    sqlite3_stmt *rows = sql_query(
        transaction,
        SELECT_BISECTS
        "(public OR ?1 IN (-1, project)) AND b.id < ?2 AND ?3 IN (0, project) "
        "AND ?4 IN (0, regression) AND (?5 IS NULL OR b.state = ?5) ORDER BY b.id DESC LIMIT ?6 + 1",
        "iiiitd", visibility, page->before, filter->project, filter->regression, filter->state, page->limit);
    g_autoptr(GPtrArray) bisects = sql_all(transaction, rows, read_bisect, (GDestroyNotify)bisect_free);
    return transaction_finish(transaction, error) ? g_steal_pointer(&bisects) : NULL;
}

Bisect *store_find_bisect(Store *store, gint64 id, Visibility visibility, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_read(store);
    sqlite3_stmt *row = sql_query(transaction, SELECT_BISECTS "(public OR ? IN (-1, project)) AND b.id = ?",
                                  "ii", visibility, id);
    g_autoptr(Bisect) bisect = sql_one(transaction, row, read_bisect, "bisect");
    return transaction_finish(transaction, error) ? g_steal_pointer(&bisect) : NULL;
}
