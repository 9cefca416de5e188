#include "daemon/store/build_origins.h"

#include "daemon/store/rows.h"

void build_origin_free(BuildOrigin *origin)
{
    g_free(origin->commit);
    g_free(origin->ref);
    g_free(origin->recipe);
    g_free(origin->tier);
    g_free(origin->requested_ref);
    g_free(origin->base);
    g_free(origin->approved_by);
    g_free(origin);
}

BuildOrigin *build_origins_find(Transaction *transaction, gint64 build)
{
    sqlite3_stmt *row = sql_query(
        transaction,
        "SELECT project, source ->> 'commit', source ->> 'ref', recipe, tier, state = 'cancelled', ref, "
        "requested_commit IS NOT NULL, requested_cells IS NOT NULL, selector IS NOT NULL, "
        "base_branch, rerun_of, from_fork, approved_by FROM builds WHERE id = ?",
        "i", build);
    BuildOrigin *origin = g_new0(BuildOrigin, 1);
    if (sql_next(transaction, row))
        *origin = (BuildOrigin){
            .project = sqlite3_column_int64(row, 0),
            .commit = column_text(row, 1),
            .ref = column_text(row, 2),
            .recipe = column_text(row, 3),
            .tier = column_text(row, 4),
            .cancelled = sqlite3_column_int(row, 5),
            .requested_ref = column_text(row, 6),
            .requested_commit = sqlite3_column_int(row, 7),
            .chosen_cells = sqlite3_column_int(row, 8),
            .selected_cells = sqlite3_column_int(row, 9),
            .base = column_text(row, 10),
            .rerun_of = sqlite3_column_int64(row, 11),
            .from_fork = sqlite3_column_int(row, 12),
            .approved_by = column_text(row, 13),
        };
    return origin;
}

void build_origins_set_ref(Transaction *transaction, gint64 build, const char *ref)
{
    sql_run(transaction, "UPDATE builds SET source = json_set(source, '$.ref', ?) WHERE id = ?", "ti", ref,
            build);
}
