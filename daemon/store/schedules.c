#include "daemon/store/schedules.h"

#include "daemon/store/rows.h"

static void schedule_free(Schedule *schedule)
{
    g_free(schedule->tier);
    g_free(schedule->cron);
    g_free(schedule);
}

static gpointer read_schedule(sqlite3_stmt *row)
{
    Schedule *schedule = g_new(Schedule, 1);
    *schedule = (Schedule){column_text(row, 0), column_text(row, 1), sqlite3_column_int64(row, 2)};
    return schedule;
}

GPtrArray *schedules_list(Transaction *transaction, gint64 project)
{
    sqlite3_stmt *rows =
        sql_query(transaction, "SELECT tier, cron, due_at FROM schedules WHERE project = ? ORDER BY tier",
                  "i", project);
    return sql_all(transaction, rows, read_schedule, (GDestroyNotify)schedule_free);
}

void schedules_save(Transaction *transaction, gint64 project, const Schedule *schedule)
{
    sql_run(transaction, "REPLACE INTO schedules (project, tier, cron, due_at) VALUES (?, ?, ?, ?)", "ittn",
            project, schedule->tier, schedule->cron, schedule->due_at);
}

void schedules_delete(Transaction *transaction, gint64 project, const char *tier)
{
    sql_run(transaction, "DELETE FROM schedules WHERE project = ? AND tier = ?", "it", project, tier);
}
