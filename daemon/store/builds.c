#include "daemon/store/builds.h"

#include "daemon/store/cells.h"
#include "daemon/store/publications.h"
#include "daemon/store/rows.h"
#include "daemon/store/sql_fragments.h"
#include "matrix/model/each.h"

#define MAX_BUILDS_SINCE 2000

#define SELECT_BUILDS                                                                                      \
    "SELECT builds.id, name, project, source, state, reason, builds.created_at, started_at, finished_at, " \
    "causes, kind, event, rerun_of, ref, requested_commit, base_branch, head_branch, tier, "               \
    "requested_cells, from_fork, approved_by, background, selector, requested_recipe, recipe_name, "       \
    "requested_lock, subdirectory, working_tree, requested_recipe_file, carried_from FROM builds "         \
    "CROSS JOIN projects ON projects.id = project "                                                        \
    "WHERE "
#define SELECT_SUMMARIES                                                                                  \
    "SELECT id, state, kind, event, ref, commit_hash, base_branch, tier, cancel_reason, "                 \
    "requested_cells IS NOT NULL, from_fork, source IS NOT NULL, recipe IS NOT NULL, project, ref_name, " \
    "publish_skipped IS NOT NULL, (SELECT state FROM cells WHERE id = publish_job), "                     \
    "carried_from IS NOT NULL, finished_at FROM builds WHERE "
#define PURPOSE "iif(kind IN ('rerun', 'bisect'), kind, 'build')"
#define LIST_BUILDS(index, condition)                                                                        \
    SELECT_BUILDS "builds.id IN " PAGE_OF(                                                                   \
        "builds", index,                                                                                     \
        "AND " condition " AND (?5 IS NULL OR state = ?5) "                                                  \
        "AND (?6 IS NULL OR ref = ?6 OR source ->> 'ref' IN (?6, 'refs/heads/' || ?6, 'refs/tags/' || ?6)) " \
        "AND (?7 IS NULL OR instr(commit_hash, lower(?7)) = 1) "                                             \
        "AND (?8 IS NULL OR (SELECT ref FROM build_records WHERE build = builds.id) IN (?8, 'refs/heads/' "  \
        "|| ?8)) AND (?9 IS NULL OR ?9 = " PURPOSE ")") "ORDER BY builds.id DESC"

const char *const PURPOSE_NAMES[] = {"build", "rerun", "bisect", NULL};

/* NULL for a NULL column. */
static GPtrArray *column_list(sqlite3_stmt *row, int column, Decoder decode, GDestroyNotify free_item)
{
    json_t *list = column_json(row, column);
    g_autoptr(json_t) holder = list ? json_pack("{so}", "items", list) : NULL;
    return holder ? decode_list(holder, "items", decode, free_item) : NULL;
}

static BuildRequest *read_request(sqlite3_stmt *row)
{
    g_autoptr(json_t) only = column_json(row, 22);
    BuildRequest *request = g_new(BuildRequest, 1);
    *request = (BuildRequest){
        .kind = column_name(row, 10, REQUEST_KIND_NAMES),
        .event = column_name(row, 11, FORGE_EVENT_KIND_NAMES),
        .rerun_of = sqlite3_column_int64(row, 12),
        .ref = column_text(row, 13),
        .commit = column_text(row, 14),
        .base = column_text(row, 15),
        .head = column_text(row, 16),
        .tier = column_text(row, 17),
        .cells = column_list(row, 18, (Decoder)axes_from_json, (GDestroyNotify)axes_free),
        .from_fork = sqlite3_column_int(row, 19),
        .approved_by = column_text(row, 20),
        .background = sqlite3_column_int(row, 21),
        .only = selector_from_json(only),
        .recipe = column_text(row, 23),
        .recipe_name = column_text(row, 24),
        .lock = column_text(row, 25),
        .subdirectory = column_text(row, 26),
        .working_tree = sqlite3_column_int(row, 27),
        .recipe_file = column_text(row, 28),
    };
    return request;
}

static gpointer read_build(sqlite3_stmt *row)
{
    g_autoptr(json_t) source = column_json(row, 3);
    GPtrArray *causes = column_list(row, 9, (Decoder)cause_from_json, (GDestroyNotify)cause_free);
    BuildRequest *request = read_request(row);
    Build *build = g_new(Build, 1);
    *build = (Build){
        .id = sqlite3_column_int64(row, 0),
        .project = column_text(row, 1),
        .project_id = sqlite3_column_int64(row, 2),
        .request = request,
        .ref = g_strdup(request->ref),
        .tier = g_strdup(request->tier),
        .source = source ? source_from_json(source) : NULL,
        .state = column_name(row, 4, BUILD_STATE_NAMES),
        .reason = column_text(row, 5),
        .carried_from = sqlite3_column_int64(row, 29),
        .created_at = sqlite3_column_int64(row, 6),
        .started_at = sqlite3_column_int64(row, 7),
        .finished_at = sqlite3_column_int64(row, 8),
        .causes = causes ? causes : g_ptr_array_new_with_free_func((GDestroyNotify)cause_free),
    };
    return build;
}

static PublishState read_publish_state(sqlite3_stmt *row)
{
    if (!column_peek(row, 16))
        return sqlite3_column_int(row, 15) ? PUBLISH_SKIPPED : PUBLISH_NOT_REACHED;
    CellState state = column_name(row, 16, CELL_STATE_NAMES);
    if (state == CELL_PASSED)
        return PUBLISH_PASSED;
    return cell_state_is_final(state) ? PUBLISH_NOT_PASSED : PUBLISH_RUNNING;
}

static gpointer read_summary(sqlite3_stmt *row)
{
    BuildSummary *summary = g_new(BuildSummary, 1);
    *summary = (BuildSummary){
        .id = sqlite3_column_int64(row, 0),
        .state = column_name(row, 1, BUILD_STATE_NAMES),
        .kind = column_name(row, 2, REQUEST_KIND_NAMES),
        .event = column_name(row, 3, FORGE_EVENT_KIND_NAMES),
        .ref = column_text(row, 4),
        .commit = column_text(row, 5),
        .base = column_text(row, 6),
        .tier = column_text(row, 7),
        .cancel_reason = column_text(row, 8),
        .chosen_cells = sqlite3_column_int(row, 9),
        .from_fork = sqlite3_column_int(row, 10),
        .checked_out = sqlite3_column_int(row, 11),
        .planned = sqlite3_column_int(row, 12),
        .project = sqlite3_column_int64(row, 13),
        .ref_name = column_text(row, 14),
        .publish = read_publish_state(row),
        .carried = sqlite3_column_int(row, 17),
        .finished_at = sqlite3_column_int64(row, 18),
    };
    return summary;
}

Build *builds_find(Transaction *transaction, gint64 id)
{
    sqlite3_stmt *row = sql_query(transaction, SELECT_BUILDS "builds.id = ?", "i", id);
    return sql_one(transaction, row, read_build, "build");
}

char *builds_find_recipe(Transaction *transaction, gint64 id)
{
    sqlite3_stmt *row = sql_query(transaction, "SELECT recipe FROM builds WHERE id = ?", "i", id);
    return sql_one(transaction, row, row_text, "build");
}

BuildSummary *builds_find_summary(Transaction *transaction, gint64 id)
{
    sqlite3_stmt *row = sql_query(transaction, SELECT_SUMMARIES "id = ?", "i", id);
    return sql_one(transaction, row, read_summary, "build");
}

GPtrArray *builds_list_of_commit(Transaction *transaction, gint64 project, const char *commit)
{
    sqlite3_stmt *rows =
        sql_query(transaction, SELECT_SUMMARIES "project = ? AND commit_hash = ? ORDER BY id DESC", "it",
                  project, commit);
    return sql_all(transaction, rows, read_summary, (GDestroyNotify)build_summary_free);
}

GPtrArray *builds_list_unfinished_of_ref(Transaction *transaction, gint64 project, const char *ref)
{
    sqlite3_stmt *rows = sql_query(
        transaction, SELECT_SUMMARIES "project = ? AND ref = ? AND finished_at IS NULL", "it", project, ref);
    return sql_all(transaction, rows, read_summary, (GDestroyNotify)build_summary_free);
}

gint64 builds_first_since(Transaction *transaction, gint64 time)
{
    if (!time)
        return 0;
    sqlite3_stmt *row = sql_query(transaction,
                                  "SELECT iif(count(*) < ?2, coalesce(min(id), ?3), 0) "
                                  "FROM (SELECT id FROM builds WHERE finished_at >= ?1 LIMIT ?2)",
                                  "idi", time, MAX_BUILDS_SINCE, G_MAXINT64);
    return sql_number(transaction, row);
}

static void count_cells(Transaction *transaction, Build *build)
{
    sqlite3_stmt *rows =
        sql_query(transaction, "SELECT state, count(*) FROM cells WHERE " IS_CELL_OF("?1") "GROUP BY state",
                  "i", build->id);
    while (sql_next(transaction, rows))
        build->counts[column_name(rows, 0, CELL_STATE_NAMES)] = sqlite3_column_int64(rows, 1);
}

void builds_load_cells(Transaction *transaction, Build *build)
{
    build->cells = cells_read(transaction, build->id);
    build->publication = publications_find(transaction, build->id);
    EACH (const Cell, cell, build->cells)
        build->counts[cell->outcome.state]++;
}

Build *store_find_build(Store *store, gint64 id, Visibility visibility, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_read(store);
    sqlite3_stmt *rows =
        sql_query(transaction, SELECT_BUILDS "(public OR ?1 IN (-1, project)) AND builds.id = ?2", "ii",
                  visibility, id);
    g_autoptr(Build) build = sql_one(transaction, rows, read_build, "build");
    if (build)
        builds_load_cells(transaction, build);
    return transaction_finish(transaction, error) ? g_steal_pointer(&build) : NULL;
}

/* Picks the statement whose index leaves the fewest builds to scan. */
static const char *pick_statement(const BuildFilter *filter)
{
    if (filter->unfinished)
        return LIST_BUILDS("builds_of_state", "state IN ('queued', 'running')");
    if (filter->commit)
        return LIST_BUILDS("builds_of_commit", "commit_hash BETWEEN lower(?7) AND lower(?7) || 'g'");
    if (filter->purpose && !g_str_equal(filter->purpose, "build"))
        return LIST_BUILDS("builds_repeated", "kind IN ('rerun', 'bisect') AND kind = ?9");
    gboolean usual_state =
        !filter->state || g_str_equal(filter->state, "passed") || g_str_equal(filter->state, "failed");
    if ((filter->ref || filter->branch) && usual_state)
        return LIST_BUILDS("builds_of_ref", "ref_name = " REF_NAME("coalesce(?8, ?6)"));
    return filter->state ? LIST_BUILDS("builds_of_state", "state = ?5")
                         : LIST_BUILDS("builds_of_project", "TRUE");
}

GPtrArray *store_list_builds(Store *store, const BuildFilter *filter, Visibility visibility, const Page *page,
                             GError **error)
{
    g_autoptr(Transaction) transaction = transaction_read(store);
    sqlite3_stmt *rows =
        sql_query(transaction, pick_statement(filter), "iiidttttt", visibility, filter->project, page->before,
                  page->limit, filter->state, filter->ref, filter->commit, filter->branch, filter->purpose);
    g_autoptr(GPtrArray) builds = sql_all(transaction, rows, read_build, (GDestroyNotify)build_free);
    EACH (Build, build, builds)
        count_cells(transaction, build);
    return transaction_finish(transaction, error) ? g_steal_pointer(&builds) : NULL;
}

void builds_save_causes(Transaction *transaction, gint64 id, const GPtrArray *causes)
{
    sql_run(transaction, "UPDATE builds SET causes = ? WHERE id = ?", "ji",
            encode_list(causes, (Encoder)cause_to_json), id);
}
