#include "daemon/store/commits.h"

#include "daemon/store/rows.h"

gboolean commits_insert(Transaction *transaction, gint64 project, const char *commit, const char *parents)
{
    return sql_run(transaction,
                   "INSERT INTO commits (project, hash, parents) VALUES (?, ?, ?) ON CONFLICT DO NOTHING",
                   "itt", project, commit, parents) > 0;
}

char *commits_find_parents(Transaction *transaction, gint64 project, const char *commit)
{
    sqlite3_stmt *row = sql_query(transaction, "SELECT parents FROM commits WHERE project = ? AND hash = ?",
                                  "it", project, commit);
    return sql_text(transaction, row);
}
