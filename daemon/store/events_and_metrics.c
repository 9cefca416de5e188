#include "daemon/store/events_and_metrics.h"

#include "daemon/store/rows.h"
#include "runners/system/clock.h"

static void read_range(Transaction *transaction, gint64 *oldest, gint64 *newest)
{
    sqlite3_stmt *row = sql_query(
        transaction, "SELECT coalesce((SELECT min(id) FROM events), 1), (SELECT max(id) FROM events)", "");
    gboolean found = sql_next(transaction, row);
    *oldest = found ? sqlite3_column_int64(row, 0) : 1;
    *newest = found ? sqlite3_column_int64(row, 1) : 0;
}

gboolean store_find_event_range(Store *store, gint64 *oldest, gint64 *newest, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_read(store);
    read_range(transaction, oldest, newest);
    return transaction_finish(transaction, error);
}

GPtrArray *store_list_events(Store *store, const EventFilter *filter, Visibility visibility, gint64 *after,
                             GError **error)
{
    g_autoptr(Transaction) transaction = transaction_read(store);
    gint64 oldest, newest;
    read_range(transaction, &oldest, &newest);
    sqlite3_stmt *rows = sql_query(
        transaction,
        "SELECT events.id, kind, name AS project, build, subject, state, time AS 'time:time' FROM events "
        "CROSS JOIN projects ON projects.id = project WHERE (public OR ?1 IN (-1, project)) "
        "AND events.id > ?2 AND ?3 IN (0, project) AND ?4 IN (0, build) ORDER BY events.id LIMIT ?5",
        "iiiid", visibility, *after, filter->project, filter->build, EVENTS_AT_ONCE);
    GPtrArray *events = sql_finish_list(transaction, rows, error);
    if (events)
        *after = events->len < EVENTS_AT_ONCE ? newest : decode_integer(events->pdata[events->len - 1], "id");
    return events;
}

GPtrArray *store_list_metrics(Store *store, Visibility visibility, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_read(store);
    sqlite3_stmt *rows = sql_query(
        transaction,
        "WITH seen AS (SELECT id AS project, name AS label FROM projects WHERE public OR ?1 IN (-1, id)) "
        "SELECT 'heddle_builds' AS name, label AS project, state, count(*) AS value "
        "FROM seen JOIN builds USING "
        "(project) GROUP BY label, state "
        "UNION ALL SELECT 'heddle_cells', label, cells.state, count(*) FROM seen JOIN builds USING (project) "
        "JOIN cells ON build = builds.id GROUP BY label, cells.state "
        "UNION ALL SELECT 'heddle_regressions', label, wanted.value, (SELECT count(*) FROM regressions WHERE "
        "project = seen.project AND state = wanted.value) "
        "FROM seen, json_each('[\"open\", \"fixed\", \"dropped\"]') wanted "
        "UNION ALL SELECT 'heddle_queue_wait_seconds', label, NULL, "
        "(SELECT coalesce((?2 - min(created_at)) / 1000, 0) "
        "FROM builds WHERE state IN ('queued', 'running') AND state = 'queued' AND project = seen.project) "
        "FROM seen",
        "ii", visibility, clock_now());
    return sql_finish_list(transaction, rows, error);
}
