#include "daemon/store/commits.h"

#include "daemon/store/rows.h"

gboolean commits_insert(Transaction *transaction, gint64 project, const char *commit, const char *parents)
{
    return sql_run(transaction,
                   "INSERT INTO commits (project, hash, parents) VALUES (?, ?, ?) ON CONFLICT DO NOTHING",
                   "itt", project, commit, parents) > 0;
}

void commits_set_same_as(Transaction *transaction, gint64 project, const char *commit, const char *same_as)
{
    sql_run(transaction, "UPDATE commits SET same_as = ? WHERE project = ? AND hash = ?", "tit", same_as,
            project, commit);
}

char *commits_find_parents(Transaction *transaction, gint64 project, const char *commit, char **same_as)
{
    sqlite3_stmt *row =
        sql_query(transaction, "SELECT parents, same_as FROM commits WHERE project = ? AND hash = ?", "it",
                  project, commit);
    if (!sql_next(transaction, row))
        return NULL;
    *same_as = column_text(row, 1);
    return column_text(row, 0);
}
