#include "daemon/store/result_summaries.h"

#include "daemon/store/rows.h"

gint64 result_summaries_intern(Transaction *transaction, gint64 project, const ResultSummary *summary)
{
    g_autoptr(json_t) json = result_summary_to_json(summary);
    g_autofree char *text = encode_document(json);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    sql_run(transaction,
            "INSERT INTO result_summaries (project, hash, summary) VALUES (?, ?, ?) ON CONFLICT DO NOTHING",
            "itt", project, hash, text);
    return sql_number(transaction,
                      sql_query(transaction, "SELECT id FROM result_summaries WHERE project = ? AND hash = ?",
                                "it", project, hash));
}

ResultSummary *result_summaries_find(Transaction *transaction, gint64 id)
{
    sqlite3_stmt *row = sql_query(transaction, "SELECT summary FROM result_summaries WHERE id = ?", "i", id);
    g_autoptr(json_t) json = sql_next(transaction, row) ? column_json(row, 0) : NULL;
    return result_summary_from_json(json);
}
