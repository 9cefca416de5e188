#include "daemon/store/regressions.h"

#include "daemon/store/builds.h"
#include "daemon/store/rows.h"
#include "daemon/store/sql_fragments.h"
#include "runners/system/clock.h"

/* `now` is the parameter that holds the time. */
#define IS_MUTED(now)                                                        \
    "EXISTS (SELECT 1 FROM notes WHERE notes.project = regressions.project " \
    "AND notes.signature = regressions.signature AND muted_until > " now ") "
#define OPENED_AT "(SELECT finished_at FROM builds WHERE id = first_build)"
#define SELECT_REGRESSIONS(now)                                                                            \
    "SELECT regressions.id, regressions.project, branch, signature, category, text, hint, test, "          \
    "regressions.state, trigger, last_good_cell, first_bad_cell, differences, suspects, where_axes, "      \
    "summary, cells, closing_build, episodes, inherited, name, culprit.id, culprit.source ->> 'subject', " \
    "culprit.source ->> 'author', (SELECT max(id) FROM bisects WHERE regression = "                        \
    "regressions.id AND episode >= first_build), " IS_MUTED(                                               \
        now) ", " OPENED_AT                                                                                \
             ", coalesce(accepted_at, (SELECT finished_at FROM builds WHERE id = closing_build)), "        \
             "regressions.kind, changes, baselines, accepted_by, accepted_at "                             \
             "FROM regressions CROSS JOIN projects ON projects.id = regressions.project "                  \
             "CROSS JOIN builds culprit ON culprit.id = (SELECT build FROM cells WHERE id = "              \
             "first_bad_cell) WHERE "
#define LIST_FILTERS                                                                       \
    "AND first_build >= ?6 AND (?7 IS NULL OR ?7 IN (branch, 'refs/heads/' || branch)) "   \
    "AND (?8 IS NULL OR state = ?8) AND (?9 IS NULL OR category = ?9) "                    \
    "AND (?10 IS NULL OR signature = lower(?10)) AND (?11 IS NULL OR trigger = ?11) "      \
    "AND (?12 IS NULL OR (?12 = 'true') = " IS_MUTED(                                      \
        "?5") ") AND " OPENED_AT " >= ?13 "                                                \
              "AND (?15 IS NULL OR kind = ?15) AND (?14 IS NULL OR EXISTS (SELECT 1 FROM " \
              "json_each(regressions.cells) one "                                          \
              "JOIN cells ON cells.id = one.value WHERE " AXES_MATCH("?14") "))"
#define LIST_REGRESSIONS(index, condition)             \
    SELECT_REGRESSIONS("?5")                           \
    "regressions.id IN " PAGE_OF("regressions", index, \
                                 "AND " condition " " LIST_FILTERS) "ORDER BY regressions.id DESC"
#define SELECT_SPAN "SELECT (SELECT build FROM cells WHERE id = last_good_cell), last_build, "

void regressions_save(Transaction *transaction, Regression *regression)
{
    const Episode *latest = regression_latest_episode(regression);
    sql_run(
        transaction,
        "INSERT INTO regressions (id, project, branch, signature, category, text, hint, test, state, "
        "trigger, last_good_cell, first_bad_cell, differences, suspects, where_axes, summary, cells, "
        "first_build, last_build, closing_build, episodes, inherited, kind, changes, baselines, accepted_by, "
        "accepted_at) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, "
        "?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?16, ?17, ?18, ?19, ?20, ?21, ?22, ?23, ?24, ?25, ?26, ?27) "
        "ON CONFLICT (id) DO UPDATE SET (category, text, hint, test, state, trigger, last_good_cell, "
        "first_bad_cell, differences, suspects, where_axes, summary, cells, first_build, last_build, "
        "closing_build, episodes, inherited, changes, baselines, accepted_by, accepted_at) = (?5, ?6, ?7, "
        "?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?16, "
        "?17, ?18, ?19, ?20, ?21, ?22, ?24, ?25, ?26, ?27)",
        "nittttttttiijdjtjiinjdtjjtn", regression->id, regression->project_id, regression->branch,
        regression->signature, regression_category_name(regression), regression->text, regression->hint,
        regression->test, REGRESSION_STATE_NAMES[regression->state],
        REGRESSION_TRIGGER_NAMES[regression->trigger], regression->last_good_cell, regression->first_bad_cell,
        input_differences_to_json(regression->differences), regression->suspects,
        selector_to_json(regression->where), regression->summary, cell_ids_to_json(regression->cells),
        latest->first_build, latest->last_build, regression->closing_build,
        episodes_to_json(regression->episodes), regression->inherited,
        REGRESSION_KIND_NAMES[regression->kind],
        regression->changes ? encode_list(regression->changes, (Encoder)change_to_json) : NULL,
        regression->baselines ? encode_list(regression->baselines, (Encoder)baseline_to_json) : NULL,
        regression->accepted_by, regression->accepted_at);
    if (!regression->id)
        regression->id = sql_inserted_id(transaction);
}

void regressions_rename_signature(Transaction *transaction, gint64 project, const char *from, const char *to)
{
    sql_run(transaction,
            "DELETE FROM regressions WHERE id IN (SELECT max(id) FROM regressions "
            "WHERE project = ?1 AND signature IN (?2, ?3) GROUP BY branch HAVING count(*) = 2)",
            "itt", project, from, to);
    sql_run(transaction, "UPDATE regressions SET signature = ?3 WHERE project = ?1 AND signature = ?2", "itt",
            project, from, to);
}

void regressions_delete_of_branch(Transaction *transaction, gint64 project, const char *branch)
{
    sql_run(transaction, "DELETE FROM regressions WHERE project = ? AND branch = ?", "it", project, branch);
}

void regressions_delete(Transaction *transaction, gint64 id)
{
    sql_run(transaction, "DELETE FROM regressions WHERE id = ?", "i", id);
}

static GPtrArray *column_list(sqlite3_stmt *row, int column, Decoder decode, GDestroyNotify free_item)
{
    g_autoptr(json_t) holder = json_pack("{so?}", "items", column_json(row, column));
    return decode_list(holder, "items", decode, free_item);
}

static void read_performance(sqlite3_stmt *row, Regression *regression)
{
    regression->performance_category = column_name(row, 4, PERFORMANCE_CATEGORY_NAMES);
    regression->changes = column_list(row, 29, (Decoder)change_from_json, (GDestroyNotify)change_free);
    regression->baselines = column_list(row, 30, (Decoder)baseline_from_json, g_free);
    regression->accepted_by = column_text(row, 31);
    regression->accepted_at = sqlite3_column_int64(row, 32);
}

static gpointer read_regression(sqlite3_stmt *row)
{
    g_autoptr(json_t) differences = column_json(row, 12);
    g_autoptr(json_t) where = column_json(row, 14);
    g_autoptr(json_t) cells = column_json(row, 16);
    g_autoptr(json_t) episodes = column_json(row, 18);
    Regression *regression = g_new(Regression, 1);
    *regression = (Regression){
        .id = sqlite3_column_int64(row, 0),
        .project_id = sqlite3_column_int64(row, 1),
        .branch = column_text(row, 2),
        .signature = column_text(row, 3),
        .category = decode_name(CATEGORY_NAMES, column_peek(row, 4), CATEGORY_UNKNOWN),
        .text = column_text(row, 5),
        .hint = column_text(row, 6),
        .test = column_text(row, 7),
        .state = column_name(row, 8, REGRESSION_STATE_NAMES),
        .trigger = column_name(row, 9, REGRESSION_TRIGGER_NAMES),
        .last_good_cell = sqlite3_column_int64(row, 10),
        .first_bad_cell = sqlite3_column_int64(row, 11),
        .differences = input_differences_from_json(differences),
        .suspects = sqlite3_column_int(row, 13),
        .where = selector_from_json(where),
        .summary = column_text(row, 15),
        .cells = cell_ids_from_json(cells),
        .closing_build = sqlite3_column_int64(row, 17),
        .episodes = episodes_from_json(episodes),
        .inherited = sqlite3_column_int(row, 19),
        .project = column_text(row, 20),
        .first_bad_build = sqlite3_column_int64(row, 21),
        .subject = column_text(row, 22),
        .author = column_text(row, 23),
        .bisect = sqlite3_column_int64(row, 24),
        .muted = sqlite3_column_int(row, 25),
        .opened_at = sqlite3_column_int64(row, 26),
        .closed_at = sqlite3_column_int64(row, 27),
        .kind = column_name(row, 28, REGRESSION_KIND_NAMES),
    };
    if (regression->kind == REGRESSION_PERFORMANCE)
        read_performance(row, regression);
    return regression;
}

Regression *regressions_find(Transaction *transaction, gint64 id)
{
    sqlite3_stmt *row =
        sql_query(transaction, SELECT_REGRESSIONS("?1") "regressions.id = ?2", "ii", clock_now(), id);
    Regression *regression = sql_next(transaction, row) ? read_regression(row) : NULL;
    /* The caller may go on to write this row. */
    sqlite3_reset(row);
    return regression;
}

Regression *regressions_find_on_branch(Transaction *transaction, gint64 project, const char *branch,
                                       const char *signature)
{
    sqlite3_stmt *row = sql_query(
        transaction, SELECT_REGRESSIONS("?1") "regressions.project = ?2 AND branch = ?3 AND signature = ?4",
        "iitt", clock_now(), project, branch, signature);
    Regression *regression = sql_next(transaction, row) ? read_regression(row) : NULL;
    /* The caller goes on to write this row. */
    sqlite3_reset(row);
    return regression;
}

GPtrArray *regressions_list_of_signature(Transaction *transaction, gint64 project, const char *signature)
{
    /* The plus keeps SQLite from reading all the project's regressions in place of the signature's. */
    sqlite3_stmt *rows =
        sql_query(transaction, SELECT_REGRESSIONS("?1") "+regressions.project = ?2 AND signature = ?3", "iit",
                  clock_now(), project, signature);
    return sql_all(transaction, rows, read_regression, (GDestroyNotify)regression_free);
}

GArray *regressions_list_builds_of_open(Transaction *transaction, gint64 project, const char *branch)
{
    return sql_ids(transaction, sql_query(transaction,
                                          "SELECT DISTINCT build FROM regressions CROSS JOIN cells ON "
                                          "cells.id IN (last_good_cell, first_bad_cell) "
                                          "WHERE project = ? AND branch = ? AND regressions.state = 'open'",
                                          "it", project, branch));
}

GPtrArray *regressions_list_open(Transaction *transaction)
{
    sqlite3_stmt *rows =
        sql_query(transaction, SELECT_REGRESSIONS("?1") "regressions.state = 'open'", "i", clock_now());
    return sql_all(transaction, rows, read_regression, (GDestroyNotify)regression_free);
}

GPtrArray *regressions_list_performance(Transaction *transaction, gint64 project, const char *branch,
                                        int recent)
{
    sqlite3_stmt *rows = sql_query(
        transaction,
        SELECT_REGRESSIONS(
            "?1") "regressions.id IN (SELECT id FROM regressions WHERE project = ?2 AND branch = ?3 AND "
                  "state = 'open' "
                  "AND kind = 'performance' UNION SELECT * FROM (SELECT id FROM regressions "
                  "INDEXED BY regressions_of_performance WHERE project = ?2 AND kind = 'performance' "
                  "ORDER BY id DESC LIMIT ?4)) ORDER BY regressions.id",
        "iitd", clock_now(), project, branch, recent);
    return sql_all(transaction, rows, read_regression, (GDestroyNotify)regression_free);
}

GArray *regressions_list_spans(Transaction *transaction, gint64 project, const char *branch,
                               const char *signature, int latest_builds)
{
    sqlite3_stmt *rows = sql_query(
        transaction,
        SELECT_SPAN
        "FALSE FROM regressions WHERE project = ?1 AND branch = ?2 AND state = 'open' AND kind = 'failure' "
        "UNION ALL " SELECT_SPAN
        "FALSE FROM regressions WHERE project = ?1 AND branch = ?2 AND signature = ?3 "
        "UNION ALL " SELECT_SPAN "TRUE FROM regressions WHERE project = ?1 AND branch = ?2 "
        "AND kind = 'failure' AND closing_build >= (SELECT min(build) FROM (SELECT build FROM build_records "
        "WHERE project = ?1 "
        " AND ref = 'refs/heads/' || ?2 AND result_summary IS NOT NULL ORDER BY build DESC LIMIT ?4))",
        "ittd", project, branch, signature, latest_builds);
    GArray *spans = g_array_new(FALSE, FALSE, sizeof(RegressionSpan));
    while (sql_next(transaction, rows)) {
        RegressionSpan span = {sqlite3_column_int64(rows, 0), sqlite3_column_int64(rows, 1),
                               sqlite3_column_int(rows, 2)};
        g_array_append_val(spans, span);
    }
    return spans;
}

GArray *regressions_list_prospects(Transaction *transaction, gint64 project)
{
    sqlite3_stmt *rows = sql_query(
        transaction,
        "SELECT id, suspects, " IS_MUTED(
            "?2") ", EXISTS (SELECT 1 FROM bisects "
                  "WHERE regression = regressions.id AND episode = first_build AND axis IS NULL) "
                  "FROM regressions WHERE project = ?1 AND state = 'open' ORDER BY kind != 'failure', id",
        "ii", project, clock_now());
    GArray *prospects = g_array_new(FALSE, FALSE, sizeof(BisectProspect));
    while (sql_next(transaction, rows)) {
        BisectProspect prospect = {sqlite3_column_int64(rows, 0), sqlite3_column_int(rows, 1),
                                   sqlite3_column_int(rows, 2), sqlite3_column_int(rows, 3)};
        g_array_append_val(prospects, prospect);
    }
    return prospects;
}

GPtrArray *regressions_list_branches_with_suspects(Transaction *transaction, gint64 project, int limit)
{
    sqlite3_stmt *rows =
        sql_query(transaction,
                  "SELECT branch FROM regressions INDEXED BY regressions_of_state WHERE project = ? "
                  "AND kind = 'failure' AND state = 'open' AND suspects > 1 GROUP BY branch ORDER BY "
                  "max(last_build) DESC LIMIT ?",
                  "id", project, limit);
    return sql_all(transaction, rows, row_text, g_free);
}

/* Picks the statement whose index leaves the fewest regressions to scan. */
static const char *pick_statement(const RegressionFilter *filter, gint64 first_build)
{
    if (filter->signature)
        return LIST_REGRESSIONS("regressions_of_signature", "signature = lower(?10)");
    if (g_strcmp0(filter->kind, REGRESSION_KIND_NAMES[REGRESSION_PERFORMANCE]) == 0)
        return LIST_REGRESSIONS("regressions_of_performance", "kind = 'performance'");
    /* Nearly all regressions have the state "fixed" and the trigger "code", so an index does not help for
     * those values. */
    gboolean rare_state = filter->state && !g_str_equal(filter->state, "fixed");
    if (!rare_state && first_build)
        return LIST_REGRESSIONS("regressions_by_opening", "TRUE");
    if (!rare_state && filter->trigger && !g_str_equal(filter->trigger, "code"))
        return LIST_REGRESSIONS("regressions_of_trigger", "trigger = ?11");
    if (!rare_state && filter->category)
        return LIST_REGRESSIONS("regressions_of_category", "category = ?9");
    return filter->state ? LIST_REGRESSIONS("regressions_of_state", "state = ?8")
                         : LIST_REGRESSIONS("regressions_of_project", "TRUE");
}

GPtrArray *store_list_regressions(Store *store, const RegressionFilter *filter, Visibility visibility,
                                  const Page *page, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_read(store);
    gint64 first_build = builds_first_since(transaction, filter->since);
    sqlite3_stmt *rows =
        sql_query(transaction, pick_statement(filter, first_build), "iiidiittttttijt", visibility,
                  filter->project, page->before, page->limit, clock_now(), first_build, filter->branch,
                  filter->state, filter->category, filter->signature, filter->trigger, filter->muted,
                  filter->since, json_incref((json_t *)filter->axes), filter->kind);
    g_autoptr(GPtrArray) regressions =
        sql_all(transaction, rows, read_regression, (GDestroyNotify)regression_free);
    return transaction_finish(transaction, error) ? g_steal_pointer(&regressions) : NULL;
}

Regression *store_find_regression(Store *store, gint64 id, Visibility visibility, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_read(store);
    sqlite3_stmt *row = sql_query(
        transaction, SELECT_REGRESSIONS("?1") "regressions.id = ?2 AND (public OR ?3 IN (-1, projects.id))",
        "iii", clock_now(), id, visibility);
    g_autoptr(Regression) regression = sql_one(transaction, row, read_regression, "regression");
    return transaction_finish(transaction, error) ? g_steal_pointer(&regression) : NULL;
}
