#include "daemon/store/deliveries_private.h"
#include "daemon/store/rows.h"
#include "runners/system/clock.h"

#define SELECT_DELIVERIES \
    "SELECT id, via, forge_id, news, result, reason, build, replay_of, received_at FROM deliveries "

static const char *const VIA_NAMES[] = {"hook", "poll", "schedule", "replay", NULL};
static const char *const RESULT_NAMES[] = {"started", "ignored", "duplicate", "failed", "refused", NULL};

void delivery_free(Delivery *delivery)
{
    g_free(delivery->forge_id);
    g_clear_pointer(&delivery->forge_event, forge_event_free);
    g_free(delivery->reason);
    g_free(delivery);
}

static json_t *encode_id(gint64 id)
{
    return id ? json_integer(id) : json_null();
}

json_t *delivery_to_json(const Delivery *delivery)
{
    const ForgeEvent *forge_event = delivery->forge_event ? delivery->forge_event : &(ForgeEvent){0};
    return json_pack("{sI ss so ss? so so so so sb ss so so so so}", "id", (json_int_t)delivery->id, "via",
                     VIA_NAMES[delivery->via], "forge_id", encode_text(delivery->forge_id), "event",
                     delivery->forge_event ? FORGE_EVENT_KIND_NAMES[forge_event->kind] : NULL, "ref",
                     encode_text(forge_event->ref), "commit", encode_text(forge_event->commit), "title",
                     encode_text(forge_event->title), "sender", encode_text(forge_event->sender), "from_fork",
                     forge_event->from_fork, "result", RESULT_NAMES[delivery->result], "reason",
                     encode_text(delivery->reason), "build", encode_id(delivery->build), "replay_of",
                     encode_id(delivery->replay_of), "received_at", encode_time(delivery->received_at));
}

void deliver(Transaction *transaction, const Project *project, Delivery *delivery)
{
    if (delivery->forge_event)
        trigger_policy_apply(transaction, project, delivery);
    /* A poll that only repeats what a webhook delivered is not logged. */
    if (delivery->via == VIA_POLL && delivery->result == DELIVERY_DUPLICATE)
        return;
    delivery->received_at = clock_now();
    sql_run(transaction,
            "INSERT INTO deliveries (project, via, forge_id, news, result, reason, build, replay_of, "
            "received_at) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            "ittjttnni", project->id, VIA_NAMES[delivery->via], delivery->forge_id,
            delivery->forge_event ? forge_event_to_json(delivery->forge_event) : NULL,
            RESULT_NAMES[delivery->result], delivery->reason, delivery->build, delivery->replay_of,
            delivery->received_at);
    delivery->id = sql_inserted_id(transaction);
    sql_run(transaction,
            "DELETE FROM deliveries WHERE project = ?1 AND id <= "
            "(SELECT id FROM deliveries WHERE project = ?1 ORDER BY id DESC LIMIT 1 OFFSET ?2)",
            "id", project->id, DELIVERIES_KEPT);
}

gboolean store_deliver(Store *store, const Project *project, Delivery *delivery, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_write(store);
    deliver(transaction, project, delivery);
    return transaction_finish(transaction, error);
}

gboolean store_log_refused_delivery(Store *store, gint64 project, const char *reason, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_write(store);
    sql_run(transaction,
            "DELETE FROM deliveries WHERE project = ? AND forge_id IS NULL AND result = 'refused' "
            "AND abs(received_at - ?) > 1000",
            "ii", project, clock_now());
    sql_run(transaction,
            "INSERT INTO deliveries (project, via, result, reason, received_at) "
            "SELECT ?1, 'hook', 'refused', ?2, ?3 WHERE NOT EXISTS "
            "(SELECT 1 FROM deliveries WHERE project = ?1 AND forge_id IS NULL AND result = 'refused')",
            "iti", project, reason, clock_now());
    return transaction_finish(transaction, error);
}

static gpointer read_delivery(sqlite3_stmt *row)
{
    g_autoptr(json_t) forge_event = column_json(row, 3);
    Delivery *delivery = g_new(Delivery, 1);
    *delivery = (Delivery){
        .id = sqlite3_column_int64(row, 0),
        .via = column_name(row, 1, VIA_NAMES),
        .forge_id = column_text(row, 2),
        .forge_event = forge_event ? forge_event_from_json(forge_event) : NULL,
        .result = column_name(row, 4, RESULT_NAMES),
        .reason = column_text(row, 5),
        .build = sqlite3_column_int64(row, 6),
        .replay_of = sqlite3_column_int64(row, 7),
        .received_at = sqlite3_column_int64(row, 8),
    };
    return delivery;
}

Delivery *store_find_delivery(Store *store, gint64 project, gint64 id, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_read(store);
    sqlite3_stmt *rows =
        sql_query(transaction, SELECT_DELIVERIES "WHERE project = ? AND id = ?", "ii", project, id);
    g_autoptr(Delivery) delivery = sql_one(transaction, rows, read_delivery, "delivery");
    return transaction_finish(transaction, error) ? g_steal_pointer(&delivery) : NULL;
}

GPtrArray *store_list_deliveries(Store *store, gint64 project, const Page *page, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_read(store);
    sqlite3_stmt *rows =
        sql_query(transaction, SELECT_DELIVERIES "WHERE project = ? AND id < ? ORDER BY id DESC LIMIT ? + 1",
                  "iid", project, page->before, page->limit);
    g_autoptr(GPtrArray) deliveries =
        sql_all(transaction, rows, read_delivery, (GDestroyNotify)delivery_free);
    return transaction_finish(transaction, error) ? g_steal_pointer(&deliveries) : NULL;
}

GStrv store_list_ended_refs(Store *store, gint64 project, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_read(store);
    g_autoptr(GStrvBuilder) refs = g_strv_builder_new();
    sqlite3_stmt *rows = sql_query(
        transaction,
        "SELECT name FROM (SELECT max(id), news ->> 'ref' AS name, news ->> 'event' AS event, received_at "
        "                  FROM deliveries WHERE project = ?1 AND name IS NOT NULL GROUP BY name) "
        "WHERE event IN ('deletion', 'closing') AND NOT EXISTS (SELECT 1 FROM places JOIN builds ON id = "
        "build "
        "  WHERE places.project = ?1 AND places.ref = name AND created_at > received_at)",
        "i", project);
    while (sql_next(transaction, rows))
        g_strv_builder_add(refs, column_peek(rows, 0));
    return transaction_finish(transaction, error) ? g_strv_builder_end(refs) : NULL;
}
