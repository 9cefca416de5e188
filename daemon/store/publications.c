#include "daemon/store/publications.h"

#include "daemon/store/cells.h"
#include "daemon/store/rows.h"
#include "runners/system/clock.h"

Publication *publications_find(Transaction *transaction, gint64 build)
{
    sqlite3_stmt *row = sql_query(transaction,
                                  "SELECT publish_job, publish_skipped FROM builds WHERE id = ? AND "
                                  "coalesce(publish_job, publish_skipped) IS NOT NULL",
                                  "i", build);
    if (!sql_next(transaction, row))
        return NULL;
    gint64 job = sqlite3_column_int64(row, 0);
    Publication *publication = g_new0(Publication, 1);
    publication->skipped = column_text(row, 1);
    publication->job = job ? cells_find_publish_job(transaction, job) : NULL;
    return publication;
}

void publications_mark_skipped(Transaction *transaction, gint64 build, const char *reason)
{
    sql_run(transaction, "UPDATE builds SET publish_skipped = ? WHERE id = ?", "ti", reason, build);
}

gint64 publications_add_job(Transaction *transaction, gint64 build, const Axes *axes)
{
    g_autoptr(Cell) job = cell_new(axes_copy(axes));
    job->outcome.state = CELL_RUNNING;
    cells_insert(transaction, build, job);
    gint64 id = sql_inserted_id(transaction);
    sql_run(transaction, "UPDATE cells SET started_at = ?, attempts = 1 WHERE id = ?", "ii", clock_now(), id);
    sql_run(transaction, "UPDATE builds SET publish_job = ? WHERE id = ?", "ii", id, build);
    return id;
}

void publications_end_job(Transaction *transaction, gint64 build, const Outcome *outcome)
{
    sql_run(transaction,
            "UPDATE cells SET state = ?, outcome = ?, finished_at = ? "
            "WHERE id = (SELECT publish_job FROM builds WHERE id = ?) AND state = 'running'",
            "tjii", CELL_STATE_NAMES[outcome->state], outcome_to_json(outcome), clock_now(), build);
}
