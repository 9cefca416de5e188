#include "daemon/store/builds.h"

#include "daemon/store/cells.h"
#include "daemon/store/rows.h"
#include "daemon/store/sql_fragments.h"
#include "matrix/model/each.h"

#define MAX_BUILDS_SINCE 2000

#define SELECT_BUILDS                                                                                        \
    "SELECT builds.id, name, ref, tier, source, state, reason, builds.created_at, started_at, finished_at, " \
    "causes FROM builds CROSS JOIN projects ON projects.id = project WHERE "
#define PURPOSE "iif(kind IN ('rerun', 'bisect'), kind, 'build')"
#define LIST_BUILDS(index, condition)                                                                        \
    SELECT_BUILDS "builds.id IN " PAGE_OF(                                                                   \
        "builds", index,                                                                                     \
        "AND " condition " AND (?5 IS NULL OR state = ?5) "                                                  \
        "AND (?6 IS NULL OR ref = ?6 OR source ->> 'ref' IN (?6, 'refs/heads/' || ?6, 'refs/tags/' || ?6)) " \
        "AND (?7 IS NULL OR instr(commit_hash, lower(?7)) = 1) "                                             \
        "AND (?8 IS NULL OR (SELECT ref FROM places WHERE build = builds.id) IN (?8, 'refs/heads/' || ?8)) " \
        "AND (?9 IS NULL OR ?9 = " PURPOSE ")") "ORDER BY builds.id DESC"

const char *const PURPOSE_NAMES[] = {"build", "rerun", "bisect", NULL};

static gpointer read_build(sqlite3_stmt *row)
{
    g_autoptr(json_t) source = column_json(row, 4);
    g_autoptr(json_t) holder = json_pack("{so*}", "causes", column_json(row, 10));
    Build *build = g_new(Build, 1);
    *build = (Build){
        .id = sqlite3_column_int64(row, 0),
        .project = column_text(row, 1),
        .ref = column_text(row, 2),
        .tier = column_text(row, 3),
        .source = source ? source_from_json(source) : NULL,
        .state = column_name(row, 5, BUILD_STATE_NAMES),
        .reason = column_text(row, 6),
        .created_at = sqlite3_column_int64(row, 7),
        .started_at = sqlite3_column_int64(row, 8),
        .finished_at = sqlite3_column_int64(row, 9),
        .causes = decode_list(holder, "causes", (Decoder)cause_from_json, (GDestroyNotify)cause_free),
    };
    return build;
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
    sqlite3_stmt *rows = sql_query(
        transaction, "SELECT state, count(*) FROM cells WHERE build = ? GROUP BY state", "i", build->id);
    while (sql_next(transaction, rows))
        build->counts[column_name(rows, 0, CELL_STATE_NAMES)] = sqlite3_column_int64(rows, 1);
}

Build *store_find_build(Store *store, gint64 id, Visibility visibility, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_read(store);
    sqlite3_stmt *rows =
        sql_query(transaction, SELECT_BUILDS "(public OR ?1 IN (-1, project)) AND builds.id = ?2", "ii",
                  visibility, id);
    g_autoptr(Build) build = sql_one(transaction, rows, read_build, "build");
    if (build) {
        build->cells = cells_read(transaction, id);
        count_cells(transaction, build);
    }
    if (!transaction_finish(transaction, error) || !build)
        return NULL;
    if (!build_state_is_final(build->state)) {
        g_ptr_array_unref(build->causes);
        build->causes = causes_find(build->cells);
    }
    return g_steal_pointer(&build);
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

gboolean store_describe_builds(Store *store, const GPtrArray *builds, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_read(store);
    EACH (json_t, build, builds) {
        sqlite3_stmt *row = sql_query(
            transaction,
            "SELECT " PURPOSE " AS purpose, rerun_of, "
            "coalesce(source ->> 'commit', iif(length(requested_commit) = 40, lower(requested_commit), "
            "NULL)) AS 'commit', event AS event, "
            "from_fork IS 1 AS 'from_fork:bool', approved_by AS approved_by, "
            "base_branch AS base, background AS 'background:bool' "
            "FROM builds WHERE id = ?",
            "i", decode_integer(build, "id"));
        if (sql_next(transaction, row))
            json_object_update_new(build, row_to_json(row));
    }
    return transaction_finish(transaction, error);
}

void builds_save_causes(Transaction *transaction, gint64 id, const GPtrArray *causes)
{
    sql_run(transaction, "UPDATE builds SET causes = ? WHERE id = ?", "ji",
            encode_list(causes, (Encoder)cause_to_json), id);
}
