#include "daemon/store/metrics.h"

#include "daemon/store/rows.h"
#include "daemon/store/sql_fragments.h"
#include "runners/system/clock.h"

/* ?1 is the Visibility. */
#define WITH_VISIBLE_PROJECTS \
    "WITH seen AS (SELECT id AS project, name FROM projects WHERE public OR ?1 IN (-1, id)) "

static void sample_free(MetricSample *sample)
{
    g_free(sample->project);
    g_free(sample->state);
    g_free(sample);
}

static void add_samples(Transaction *transaction, GPtrArray *samples, ProjectMetric metric,
                        sqlite3_stmt *rows)
{
    while (sql_next(transaction, rows)) {
        MetricSample *sample = g_new(MetricSample, 1);
        *sample =
            (MetricSample){metric, column_text(rows, 0), column_text(rows, 1), sqlite3_column_int64(rows, 2)};
        g_ptr_array_add(samples, sample);
    }
}

GPtrArray *store_list_metrics(Store *store, Visibility visibility, GError **error)
{
    static const char BUILDS[] = WITH_VISIBLE_PROJECTS
        "SELECT name, state, count(*) FROM seen JOIN builds USING (project) GROUP BY name, state";
    static const char CELLS[] =
        WITH_VISIBLE_PROJECTS "SELECT name, cells.state, count(*) FROM seen JOIN builds USING (project) "
                              "JOIN cells ON build = builds.id AND " IS_CELL "GROUP BY name, cells.state";
    static const char REGRESSIONS[] = WITH_VISIBLE_PROJECTS
        "SELECT name, wanted.value, "
        "(SELECT count(*) FROM regressions WHERE project = seen.project AND state = wanted.value "
        "AND kind = 'failure') "
        "FROM seen, json_each('[\"open\", \"fixed\", \"dropped\"]') wanted";
    /* The first condition on the state is that of the index of unfinished builds. */
    static const char QUEUE_WAIT[] = WITH_VISIBLE_PROJECTS
        "SELECT name, NULL, (SELECT coalesce((?2 - min(created_at)) / 1000, 0) FROM builds "
        "WHERE state IN ('queued', 'running') AND state = 'queued' AND project = seen.project) FROM seen";

    g_autoptr(GPtrArray) samples = g_ptr_array_new_with_free_func((GDestroyNotify)sample_free);
    g_autoptr(Transaction) transaction = transaction_read(store);
    add_samples(transaction, samples, METRIC_BUILDS, sql_query(transaction, BUILDS, "i", visibility));
    add_samples(transaction, samples, METRIC_CELLS, sql_query(transaction, CELLS, "i", visibility));
    add_samples(transaction, samples, METRIC_REGRESSIONS,
                sql_query(transaction, REGRESSIONS, "i", visibility));
    add_samples(transaction, samples, METRIC_QUEUE_WAIT,
                sql_query(transaction, QUEUE_WAIT, "ii", visibility, clock_now()));
    return transaction_finish(transaction, error) ? g_steal_pointer(&samples) : NULL;
}
