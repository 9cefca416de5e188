#include "daemon/store/events.h"

#include "daemon/store/rows.h"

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

static void event_free(StateEvent *event)
{
    g_free(event->kind);
    g_free(event->project);
    g_free(event->state);
    g_free(event);
}

static gpointer read_event(sqlite3_stmt *row)
{
    StateEvent *event = g_new(StateEvent, 1);
    *event = (StateEvent){
        .id = sqlite3_column_int64(row, 0),
        .kind = column_text(row, 1),
        .project = column_text(row, 2),
        .build = sqlite3_column_int64(row, 3),
        .subject = sqlite3_column_int64(row, 4),
        .state = column_text(row, 5),
        .time = sqlite3_column_int64(row, 6),
    };
    return event;
}

GPtrArray *store_list_events(Store *store, const EventFilter *filter, Visibility visibility, gint64 *after,
                             GError **error)
{
    g_autoptr(Transaction) transaction = transaction_read(store);
    gint64 oldest, newest;
    read_range(transaction, &oldest, &newest);
    sqlite3_stmt *rows = sql_query(
        transaction,
        "SELECT events.id, kind, name, build, subject, state, time FROM events "
        "CROSS JOIN projects ON projects.id = project WHERE (public OR ?1 IN (-1, project)) "
        "AND events.id > ?2 AND ?3 IN (0, project) AND ?4 IN (0, build) ORDER BY events.id LIMIT ?5",
        "iiiid", visibility, *after, filter->project, filter->build, EVENTS_AT_ONCE);
    g_autoptr(GPtrArray) events = sql_all(transaction, rows, read_event, (GDestroyNotify)event_free);
    if (!transaction_finish(transaction, error))
        return NULL;
    *after = events->len < EVENTS_AT_ONCE ? newest : ((const StateEvent *)events->pdata[events->len - 1])->id;
    return g_steal_pointer(&events);
}
