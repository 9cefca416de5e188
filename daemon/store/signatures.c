#include "daemon/store/signatures.h"

#include "daemon/store/rows.h"
#include "daemon/store/sql_fragments.h"
#include "matrix/model/each.h"

#define SELECT_SIGNATURES(condition)                                                                    \
    "SELECT s.id, s.signature, category, text, hint, builds, projects, "                                \
    "(SELECT finished_at FROM builds WHERE id = first_build), "                                         \
    "(SELECT finished_at FROM builds WHERE id = last_build) "                                           \
    "FROM (SELECT max(latest) AS latest, sum(builds) AS builds, "                                       \
    "group_concat(DISTINCT name) AS projects, min(first_build) AS first_build, "                        \
    "max(last_build) AS last_build FROM signature_totals CROSS JOIN projects ON projects.id = project " \
    "WHERE " IS_VISIBLE condition " GROUP BY signature) CROSS JOIN sightings s ON s.id = latest "
/* Like PAGE_OF. Each signature is listed at its latest sighting as a cause, in whichever project. */
#define LIST_SIGNATURES(index, condition)                                                              \
    SELECT_SIGNATURES("AND cause AND signature IN (SELECT signature FROM projects "                    \
                      "CROSS JOIN signature_totals own INDEXED BY " index " ON project = projects.id " \
                      "WHERE " IS_VISIBLE "AND cause AND latest < ?3 AND " condition                   \
                      " AND NOT EXISTS (SELECT 1 FROM signature_totals "                               \
                      "CROSS JOIN projects ON projects.id = project WHERE " IS_VISIBLE                 \
                      "AND signature = own.signature "                                                 \
                      "AND cause AND latest > own.latest) ORDER BY latest DESC LIMIT ?4 + 1)")         \
    "ORDER BY s.id DESC"

void signature_summary_free(SignatureSummary *summary)
{
    g_free(summary->signature);
    g_free(summary->text);
    g_free(summary->hint);
    g_strfreev(summary->projects);
    g_clear_pointer(&summary->notes, g_ptr_array_unref);
    g_free(summary);
}

static gpointer read_summary(sqlite3_stmt *row)
{
    SignatureSummary *summary = g_new(SignatureSummary, 1);
    *summary = (SignatureSummary){
        .id = sqlite3_column_int64(row, 0),
        .signature = column_text(row, 1),
        .category = column_name(row, 2, CATEGORY_NAMES),
        .text = column_text(row, 3),
        .hint = column_text(row, 4),
        .builds = sqlite3_column_int64(row, 5),
        .projects = g_strsplit(column_peek(row, 6), ",", -1), /* a project's name has no comma */
        .first_seen = sqlite3_column_int64(row, 7),
        .last_seen = sqlite3_column_int64(row, 8),
    };
    return summary;
}

GPtrArray *store_list_signatures(Store *store, gint64 project, const char *category, Visibility visibility,
                                 const Page *page, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_read(store);
    sqlite3_stmt *rows = sql_query(transaction,
                                   category ? LIST_SIGNATURES("signature_totals_of_category", "category = ?5")
                                            : LIST_SIGNATURES("signature_totals_in_order", "?5 IS NULL"),
                                   "iiidt", visibility, project, page->before, page->limit, category);
    g_autoptr(GPtrArray) summaries =
        sql_all(transaction, rows, read_summary, (GDestroyNotify)signature_summary_free);
    EACH (SignatureSummary, summary, summaries)
        summary->notes = notes_list(transaction, summary->signature, project, visibility);
    return transaction_finish(transaction, error) ? g_steal_pointer(&summaries) : NULL;
}

SignatureSummary *store_find_signature(Store *store, const char *signature, gint64 project,
                                       Visibility visibility, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_read(store);
    sqlite3_stmt *row = sql_query(
        transaction,
        "WITH RECURSIVE names (later) AS (VALUES (lower(?3)) UNION SELECT successor "
        "FROM names JOIN successors ON "
        "signature = later JOIN projects ON projects.id = project WHERE " IS_VISIBLE
        ") " SELECT_SIGNATURES("AND signature IN names") "ORDER BY s.signature = lower(?3) DESC, s.id DESC",
        "iit", visibility, project, signature);
    g_autoptr(SignatureSummary) summary = sql_one(transaction, row, read_summary, "signature");
    if (summary)
        summary->notes = notes_list(transaction, summary->signature, project, visibility);
    return transaction_finish(transaction, error) ? g_steal_pointer(&summary) : NULL;
}

gboolean signatures_find_category(Transaction *transaction, gint64 project, const char *signature,
                                  Category *category)
{
    sqlite3_stmt *row =
        sql_query(transaction, "SELECT category FROM sightings WHERE signature = ? AND project = ?", "ti",
                  signature, project);
    if (!sql_next(transaction, row))
        return FALSE;
    *category = column_name(row, 0, CATEGORY_NAMES);
    return TRUE;
}
