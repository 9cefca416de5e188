#include "daemon/store/sighting_search.h"

#include "daemon/store/builds.h"
#include "daemon/store/rows.h"
#include "daemon/store/sql_fragments.h"

#define SELECT_SIGHTINGS(source)                                                                           \
    "SELECT s.id, name, s.build, coalesce(builds.ref, source ->> 'ref'), source ->> 'commit', signature, " \
    "category, s.text, hint, s.file, s.test, cell, line, cells, cause, finished_at FROM " source           \
    " CROSS JOIN projects ON projects.id = s.project CROSS JOIN builds ON builds.id = s.build WHERE "
#define SIGHTING_FILTERS                                                           \
    "AND (?5 IS NULL OR category = ?5) AND (?6 IS NULL OR signature = lower(?6)) " \
    "AND (?7 = 0 OR (SELECT finished_at FROM builds WHERE id = build) >= ?7) "
#define LIST_SIGHTINGS(index, condition)                                      \
    SELECT_SIGHTINGS("sightings s")                                           \
    "?8 IS NULL AND s.id IN " PAGE_OF("sightings", index,                     \
                                      "AND sightings.id >= ?9 AND " condition \
                                      " " SIGHTING_FILTERS) "ORDER BY s.id DESC"

static void sighting_free(Sighting *sighting)
{
    g_free(sighting->project);
    g_free(sighting->ref);
    g_free(sighting->commit);
    failure_free(sighting->failure);
    g_free(sighting);
}

static gpointer read_sighting(sqlite3_stmt *row)
{
    Failure *failure = g_new(Failure, 1);
    *failure = (Failure){
        .signature = column_text(row, 5),
        .category = column_name(row, 6, CATEGORY_NAMES),
        .text = column_text(row, 7),
        .hint = column_text(row, 8),
        .file = column_text(row, 9),
        .test = column_text(row, 10),
        .line = sqlite3_column_int64(row, 12),
    };
    Sighting *sighting = g_new(Sighting, 1);
    *sighting = (Sighting){
        .id = sqlite3_column_int64(row, 0),
        .project = column_text(row, 1),
        .build = sqlite3_column_int64(row, 2),
        .ref = column_text(row, 3),
        .commit = column_text(row, 4),
        .failure = failure,
        .cell = sqlite3_column_int64(row, 11),
        .cells = sqlite3_column_int64(row, 13),
        .is_cause = sqlite3_column_int(row, 14),
        .seen_at = sqlite3_column_int64(row, 15),
    };
    return sighting;
}

/* Each term is quoted, so that none is taken for the syntax of FTS5. */
static char *quote_terms(GStrv terms)
{
    GString *query = g_string_new(NULL);
    for (; *terms; terms++) {
        g_autoptr(GString) term = g_string_new(*terms);
        g_string_replace(term, "\"", "\"\"", 0);
        g_string_append_printf(query, "\"%s\" ", term->str);
    }
    return g_string_free(query, FALSE);
}

/* Picks the statement whose index leaves the fewest sightings to scan. */
static const char *pick_statement(const SightingFilter *filter)
{
    if (filter->terms)
        return SELECT_SIGHTINGS("excerpts CROSS JOIN sightings s ON s.id = excerpts.rowid")
            IS_VISIBLE SIGHTING_FILTERS "AND excerpts.rowid < ?3 AND excerpts.rowid >= ?9 AND excerpts MATCH "
                                        "?8 ORDER BY excerpts.rowid DESC LIMIT ?4 + 1";
    if (filter->signature)
        return LIST_SIGHTINGS("sightings_in_order", "signature = lower(?6)");
    return filter->category ? LIST_SIGHTINGS("sightings_of_category", "category = ?5")
                            : LIST_SIGHTINGS("sightings_of_project", "TRUE");
}

/* A lower bound on the ids of the sightings since `time`. */
static gint64 first_since(Transaction *transaction, gint64 time)
{
    gint64 build = builds_first_since(transaction, time);
    if (!build)
        return 0;
    sqlite3_stmt *row = sql_query(transaction, "SELECT coalesce(min(+id), ?) FROM sightings WHERE build >= ?",
                                  "ii", G_MAXINT64, build);
    return sql_number(transaction, row);
}

GPtrArray *store_list_sightings(Store *store, const SightingFilter *filter, Visibility visibility,
                                const Page *page, GError **error)
{
    g_autofree char *query = filter->terms ? quote_terms(filter->terms) : NULL;
    g_autoptr(Transaction) transaction = transaction_read(store);
    sqlite3_stmt *rows =
        sql_query(transaction, pick_statement(filter), "iiidttiti", visibility, filter->project, page->before,
                  page->limit, filter->category, filter->signature, filter->since, query,
                  first_since(transaction, filter->since));
    g_autoptr(GPtrArray) sightings = sql_all(transaction, rows, read_sighting, (GDestroyNotify)sighting_free);
    return transaction_finish(transaction, error) ? g_steal_pointer(&sightings) : NULL;
}
