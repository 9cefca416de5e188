#include "daemon/store/successors.h"

#include "daemon/store/rows.h"
#include "daemon/store/sql_fragments.h"

void successors_save(Transaction *transaction, gint64 project, const SignatureRename *rename)
{
    sql_run(transaction, "REPLACE INTO successors (project, signature, successor) VALUES (?, ?, ?)", "itt",
            project, rename->from, rename->to);
}

void successors_settle(Transaction *transaction, gint64 project)
{
    sql_run(transaction, "UPDATE successors SET settled = TRUE WHERE project = ?", "i", project);
}

GArray *successors_list_unsettled_projects(Transaction *transaction, gint64 project)
{
    sqlite3_stmt *rows = sql_query(
        transaction,
        "SELECT DISTINCT project FROM successors WHERE NOT settled AND ? IN (0, project) AND " IS_KEPT(
            "project"),
        "i", project);
    return sql_ids(transaction, rows);
}

static gpointer read_rename(sqlite3_stmt *row)
{
    SignatureRename *rename = g_new(SignatureRename, 1);
    *rename = (SignatureRename){column_text(row, 0), column_text(row, 1)};
    return rename;
}

GPtrArray *successors_list_unused(Transaction *transaction, gint64 project)
{
    sqlite3_stmt *rows =
        sql_query(transaction,
                  "SELECT signature, successor FROM successors s WHERE project = ?1 AND NOT settled "
                  "AND NOT EXISTS (SELECT 1 FROM sightings WHERE signature = s.signature AND "
                  "project = ?1 AND cause) ORDER BY rowid DESC",
                  "i", project);
    return sql_all(transaction, rows, read_rename, (GDestroyNotify)signature_rename_free);
}
