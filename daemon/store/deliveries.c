#include "daemon/store/deliveries.h"

#include "daemon/store/rows.h"
#include "runners/system/clock.h"

#define DELIVERIES_KEPT 5000 /* for each project */

#define SELECT_DELIVERIES \
    "SELECT id, via, forge_id, forge_event, result, reason, build, replay_of, received_at FROM deliveries "

void deliveries_insert(Transaction *transaction, gint64 project, Delivery *delivery)
{
    delivery->received_at = clock_now();
    sql_run(transaction,
            "INSERT INTO deliveries (project, via, forge_id, forge_event, result, reason, build, replay_of, "
            "received_at) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            "ittjttnni", project, DELIVERY_VIA_NAMES[delivery->via], delivery->forge_id,
            delivery->forge_event ? forge_event_to_json(delivery->forge_event) : NULL,
            DELIVERY_RESULT_NAMES[delivery->result], delivery->reason, delivery->build, delivery->replay_of,
            delivery->received_at);
    delivery->id = sql_inserted_id(transaction);
    sql_run(transaction,
            "DELETE FROM deliveries WHERE project = ?1 AND id <= "
            "(SELECT id FROM deliveries WHERE project = ?1 ORDER BY id DESC LIMIT 1 OFFSET ?2)",
            "id", project, DELIVERIES_KEPT);
}

EarlierDelivery deliveries_find_by_forge_id(Transaction *transaction, gint64 project, const char *forge_id)
{
    sqlite3_stmt *row =
        sql_query(transaction,
                  "SELECT deliveries.id, build, state = 'error' FROM deliveries "
                  "LEFT JOIN builds ON builds.id = build WHERE deliveries.project = ? "
                  "AND forge_id = ? AND result != 'failed' ORDER BY build DESC, deliveries.id",
                  "it", project, forge_id);
    if (!sql_next(transaction, row))
        return (EarlierDelivery){0};
    return (EarlierDelivery){sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1),
                             sqlite3_column_int(row, 2)};
}

gint64 deliveries_find_newer(Transaction *transaction, gint64 project, const char *ref, gint64 time)
{
    sqlite3_stmt *row =
        sql_query(transaction,
                  "SELECT id FROM deliveries WHERE project = ? AND json_extract(forge_event, '$.ref') = ? "
                  "AND json_extract(forge_event, '$.time') > ?",
                  "iti", project, ref, time);
    return sql_number(transaction, row);
}

char *deliveries_find_tag_commit(Transaction *transaction, gint64 project, const char *ref,
                                 const char *object)
{
    sqlite3_stmt *row =
        sql_query(transaction,
                  "SELECT hash FROM ref_moves WHERE project = ? AND ref = ? AND after = ? AND hash != after",
                  "itt", project, ref, object);
    return sql_text(transaction, row);
}

RefMove *deliveries_find_last_move(Transaction *transaction, gint64 project, const char *ref)
{
    sqlite3_stmt *row = sql_query(
        transaction,
        "SELECT via, after, hash FROM ref_moves WHERE project = ? AND ref = ? AND result != 'duplicate' "
        "ORDER BY id DESC LIMIT 1",
        "it", project, ref);
    if (!sql_next(transaction, row))
        return NULL;
    RefMove *move = g_new(RefMove, 1);
    *move = (RefMove){column_name(row, 0, DELIVERY_VIA_NAMES), column_text(row, 1), column_text(row, 2)};
    return move;
}

gboolean deliveries_have_move(Transaction *transaction, gint64 project, const char *ref, const char *before,
                              const char *commit)
{
    sqlite3_stmt *row = sql_query(
        transaction, "SELECT 1 FROM ref_moves WHERE project = ? AND ref = ? AND before IS ? AND hash = ?",
        "ittt", project, ref, before, commit);
    return sql_next(transaction, row);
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
        .via = column_name(row, 1, DELIVERY_VIA_NAMES),
        .forge_id = column_text(row, 2),
        .forge_event = forge_event ? forge_event_from_json(forge_event) : NULL,
        .result = column_name(row, 4, DELIVERY_RESULT_NAMES),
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
        "SELECT name FROM (SELECT max(id), forge_event ->> 'ref' AS name, forge_event ->> 'event' AS event, "
        "received_at FROM deliveries WHERE project = ?1 AND name IS NOT NULL GROUP BY name) "
        "WHERE event IN ('deletion', 'closing') AND NOT EXISTS (SELECT 1 FROM build_records JOIN builds ON "
        "id = build WHERE build_records.project = ?1 AND build_records.ref = name AND created_at > "
        "received_at)",
        "i", project);
    while (sql_next(transaction, rows))
        g_strv_builder_add(refs, column_peek(rows, 0));
    return transaction_finish(transaction, error) ? g_strv_builder_end(refs) : NULL;
}
