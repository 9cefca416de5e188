#include "daemon/store/reclassify.h"

#include "daemon/service/history.h"
#include "daemon/store/logs.h"
#include "matrix/model/each.h"
#include "matrix/verdict/reclassify_cell.h"

#define TIME_SLICE G_TIME_SPAN_SECOND

static Recipe *parse_recipe(const char *text)
{
    return text ? recipe_parse(RECIPE_FILE, text, strlen(text), NULL) : NULL;
}

Recipe *store_find_latest_recipe(Store *store, gint64 project)
{
    g_autoptr(Transaction) transaction = transaction_read(store);
    g_auto(History) history = {.transaction = transaction, .project = project};
    g_autofree char *ref = history_default_branch(&history);
    sqlite3_stmt *row =
        sql_query(transaction,
                  "SELECT recipe FROM places JOIN builds ON id = build WHERE places.project = ? "
                  "AND places.ref = ? ORDER BY build DESC",
                  "it", project, ref);
    return parse_recipe(sql_next(transaction, row) ? column_peek(row, 0) : NULL);
}

/* One build while it is classified again. */
typedef struct {
    gint64 id, project;
    Recipe *recipe; /* or NULL */
    GPtrArray *cells;
    GPtrArray *changed;   /* the cells whose failures changed */
    GPtrArray *renamings; /* SignatureRename */
} ReclassifiedBuild;

static void reclassified_build_clear(ReclassifiedBuild *build)
{
    g_clear_pointer(&build->recipe, recipe_free);
    g_clear_pointer(&build->cells, g_ptr_array_unref);
    g_clear_pointer(&build->changed, g_ptr_array_unref);
    g_clear_pointer(&build->renamings, g_ptr_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ReclassifiedBuild, reclassified_build_clear)

/* Leaves `build->id` at 0 if no build is left. */
static gboolean load_next(Store *store, const Reclassification *work, ReclassifiedBuild *build,
                          GError **error)
{
    g_autoptr(Transaction) transaction = transaction_read(store);
    sqlite3_stmt *row = sql_query(transaction,
                                  "SELECT id, places.project, recipe FROM places JOIN builds ON id = build "
                                  "WHERE build > ? AND ? IN (0, places.project) AND triage != iif(?, 0, ?) "
                                  "AND EXISTS (SELECT 1 FROM cells WHERE build = builds.id "
                                  "AND state IN ('failed', 'error')) ORDER BY build",
                                  "iidd", work->after, work->project, work->all, TRIAGE_VERSION);
    if (sql_next(transaction, row))
        *build = (ReclassifiedBuild){sqlite3_column_int64(row, 0),
                                     sqlite3_column_int64(row, 1),
                                     parse_recipe(column_peek(row, 2)),
                                     cells_read(transaction, sqlite3_column_int64(row, 0)),
                                     g_ptr_array_new(),
                                     g_ptr_array_new_with_free_func((GDestroyNotify)signature_rename_free)};
    return transaction_finish(transaction, error);
}

static gssize read_log(gpointer reader, gint64 offset, char *buffer, gsize length, GError **error)
{
    return log_reader_read(reader, offset, buffer, length, error);
}

static gboolean triage_again(Store *store, ReclassifiedBuild *build, Cell *cell, GError **error)
{
    g_autoptr(LogReader) reader = log_reader_open(store, cell->id, error);
    if (!reader)
        return FALSE;
    ReclassifyResult result =
        reclassify_cell(cell, build->recipe, &(StoredLog){read_log, reader}, build->renamings, error);
    if (result == RECLASSIFY_CHANGED)
        g_ptr_array_add(build->changed, cell);
    return result != RECLASSIFY_ERROR;
}

static gboolean save(Store *store, const ReclassifiedBuild *build, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_write(store);
    sql_run(transaction, "UPDATE places SET triage = ? WHERE build = ?", "di", TRIAGE_VERSION, build->id);
    if (build->changed->len == 0)
        return transaction_finish(transaction, error);

    EACH (const Cell, cell, build->changed) {
        sql_run(transaction, "UPDATE cells SET outcome = ? WHERE id = ?", "ji",
                outcome_to_json(&cell->outcome), cell->id);
        sql_run(transaction,
                "UPDATE manifests SET manifest = json_set(manifest, '$.signature', ?) WHERE cell = ?", "ti",
                ((const Failure *)cell->outcome.failures->pdata[0])->signature, cell->id);
    }
    EACH (const SignatureRename, renaming, build->renamings)
        sql_run(transaction, "REPLACE INTO successors (project, signature, successor) VALUES (?, ?, ?)",
                "itt", build->project, renaming->from, renaming->to);
    g_autoptr(GPtrArray) causes = causes_find(build->cells);
    sql_run(transaction, "UPDATE builds SET causes = ? WHERE id = ?", "ji",
            encode_list(causes, (Encoder)cause_to_json), build->id);
    g_auto(History) history = {.transaction = transaction, .project = build->project};
    history_update_record_results(&history, build->id);
    return transaction_finish(transaction, error);
}

/* If both signatures have a regression on a branch, the two are the same regression, and the older id is
 * kept. */
static void migrate_signature(Transaction *transaction, gint64 project, const char *from, const char *to)
{
    sql_run(transaction,
            "INSERT INTO notes SELECT project, ?3, note, issue, "
            "iif((SELECT category FROM sightings WHERE signature = "
            "?3) = 'unknown', NULL, muted_until) FROM notes WHERE project = ?1 "
            "AND signature = ?2 ON CONFLICT DO NOTHING",
            "itt", project, from, to);
    sql_run(transaction, "UPDATE bisects SET signature = ?3 WHERE project = ?1 AND signature = ?2", "itt",
            project, from, to);
    sql_run(transaction,
            "DELETE FROM regressions WHERE id IN (SELECT max(id) FROM regressions "
            "WHERE project = ?1 AND signature "
            "IN (?2, ?3) GROUP BY branch HAVING count(*) = 2)",
            "itt", project, from, to);
    sql_run(transaction, "UPDATE regressions SET signature = ?3 WHERE project = ?1 AND signature = ?2", "itt",
            project, from, to);
}

/* This runs last: only after every build has been reclassified is it known which signatures are gone. */
static void migrate_project_signatures(Transaction *transaction, gint64 project)
{
    sqlite3_stmt *rows =
        sql_query(transaction,
                  "SELECT signature, successor FROM successors s WHERE project = ?1 AND NOT settled "
                  "AND NOT EXISTS (SELECT 1 FROM sightings WHERE signature = s.signature AND "
                  "project = ?1 AND cause) ORDER BY rowid DESC",
                  "i", project);
    while (sql_next(transaction, rows))
        migrate_signature(transaction, project, column_peek(rows, 0), column_peek(rows, 1));
    sql_run(transaction, "UPDATE successors SET settled = TRUE WHERE project = ?", "i", project);

    g_auto(History) history = {.transaction = transaction, .project = project};
    rows = sql_query(transaction,
                     "SELECT DISTINCT ref FROM places JOIN sightings USING (build) "
                     "WHERE places.project = ? AND ref GLOB 'refs/heads/*'",
                     "i", project);
    g_autoptr(GPtrArray) refs = sql_all(transaction, rows, row_text, g_free);
    EACH (const char, ref, refs)
        regression_update_branch(&history, ref, 0);
}

static gboolean migrate_signatures(Store *store, gint64 project, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_write(store);
    g_autoptr(json_t) projects =
        sql_array(transaction,
                  sql_query(transaction,
                            "SELECT DISTINCT project FROM successors WHERE NOT settled AND ? IN (0, project)",
                            "i", project));
    for (size_t i = 0; i < json_array_size(projects); i++)
        migrate_project_signatures(transaction, decode_integer(json_array_get(projects, i), "project"));
    return transaction_finish(transaction, error);
}

gboolean store_reclassify(Store *store, Reclassification *work, GError **error)
{
    for (gint64 end = g_get_monotonic_time() + TIME_SLICE; g_get_monotonic_time() < end; work->builds++) {
        g_auto(ReclassifiedBuild) build = {0};
        if (!load_next(store, work, &build, error))
            return FALSE;
        if ((work->done = !build.id))
            return migrate_signatures(store, work->project, error);
        EACH (Cell, cell, build.cells)
            if (cell->outcome.failures->len > 0 && !triage_again(store, &build, cell, error))
                return FALSE;
        if (!save(store, &build, error))
            return FALSE;
        work->changed += (int)build.changed->len;
        work->after = build.id;
    }
    return TRUE;
}
