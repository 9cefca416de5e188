#include "daemon/store/project_deletion.h"

#include "daemon/store/rows.h"

#define DELETE_ALL(table) "DELETE FROM " table " WHERE project = ?"
#define DELETE_SOME(table, limit) \
    "DELETE FROM " table " WHERE rowid IN (SELECT rowid FROM " table " WHERE project = ?1 LIMIT " #limit ")"
#define FIRST_BUILD "(SELECT min(id) FROM builds WHERE project = ?1)"

static const char *const AT_ONCE[] = {
    DELETE_ALL("tokens"),
    DELETE_ALL("secrets"),
    DELETE_ALL("outbox"),
    DELETE_ALL("pull_requests"),
    DELETE_ALL("listeners"),
    DELETE_ALL("polls"),
    DELETE_ALL("schedules"),
    /* No project's name can have a space. */
    ("UPDATE projects SET deleted = TRUE, name = 'deleted ' || id, url = '', recipe = NULL, public = FALSE, "
     "credentials = NULL, forge = NULL WHERE id = ?"),
};

/* Rows go before those that they refer to, so that no deletion cascades far. */
static const char *const BY_PARTS[] = {
    DELETE_SOME("test_run_blocks", 200),
    DELETE_SOME("tests", 500),
    DELETE_SOME("sightings", 50),
    ("DELETE FROM log_chunks WHERE rowid IN (SELECT log_chunks.rowid FROM cells JOIN log_chunks ON cell = id "
     "WHERE build = " FIRST_BUILD " LIMIT 32)"),
    ("DELETE FROM benchmark_results WHERE rowid IN (SELECT benchmark_results.rowid FROM cells "
     "JOIN benchmark_results ON cell = id WHERE build = " FIRST_BUILD " LIMIT 500)"),
    ("DELETE FROM cells WHERE id IN (SELECT id FROM cells WHERE build = " FIRST_BUILD " LIMIT 16)"),
    ("DELETE FROM builds WHERE id = " FIRST_BUILD),
    DELETE_SOME("bisects", 50),
    DELETE_SOME("regressions", 100),
    DELETE_SOME("kernel_lists", 100),
    DELETE_SOME("kernel_chunks", 500),
    DELETE_SOME("result_summaries", 100),
    DELETE_SOME("deliveries", 200),
    "DELETE FROM commits WHERE project = ?1 AND hash IN (SELECT hash FROM commits WHERE project = ?1 LIMIT "
    "500)",
    "DELETE FROM projects WHERE id = ?",
};

void project_deletion_begin(Transaction *transaction, gint64 project)
{
    for (gsize i = 0; i < G_N_ELEMENTS(AT_ONCE); i++)
        sql_run(transaction, AT_ONCE[i], "i", project);
}

gboolean project_deletion_continue(Transaction *transaction)
{
    gint64 project =
        sql_number(transaction, sql_query(transaction, "SELECT min(id) FROM projects WHERE deleted", ""));
    for (gsize i = 0; project && i < G_N_ELEMENTS(BY_PARTS); i++)
        if (sql_delete_in_bulk(transaction, BY_PARTS[i], project))
            return TRUE;
    return FALSE;
}
