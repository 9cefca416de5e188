#include "daemon/store/poll_state.h"

#include "daemon/store/deliveries_private.h"
#include "daemon/store/rows.h"
#include "matrix/model/each.h"
#include "matrix/recipe/cron.h"
#include "matrix/recipe/recipe.h"
#include "runners/system/clock.h"

#define RETRY_MS (60 * 1000)

static void due_poll_free(DuePoll *due_poll)
{
    g_free(due_poll->project);
    g_free(due_poll);
}

static gpointer read_due_poll(sqlite3_stmt *row)
{
    DuePoll *due_poll = g_new(DuePoll, 1);
    *due_poll = (DuePoll){column_text(row, 0), sqlite3_column_int64(row, 1)};
    return due_poll;
}

/* A repository with polling off is contacted only if its recipe mentions a schedule, or did so before. */
GPtrArray *store_list_due_polls(Store *store, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_read(store);
    sqlite3_stmt *rows = sql_query(
        transaction,
        "SELECT name, newest.id FROM projects LEFT JOIN watches ON watches.project = projects.id "
        "LEFT JOIN builds AS newest ON newest.id = (SELECT id FROM builds WHERE project = projects.id "
        "  AND recipe IS NOT NULL ORDER BY id DESC LIMIT 1) "
        "WHERE coalesce(looked_at, 0) + 1000 * nullif(json_extract(forge, '$.poll'), 0) <= ?1 "
        "OR ((instr(coalesce(projects.recipe, newest.recipe), 'schedule') "
        "     OR EXISTS (SELECT 1 FROM schedules WHERE project = projects.id)) "
        "    AND iif(error IS NOT NULL, looked_at + ?2 <= ?1, "
        "            looked_at IS NULL OR newest.id > last_build OR projects.recipe IS NOT watches.recipe "
        "            OR EXISTS (SELECT 1 FROM schedules WHERE project = projects.id AND due_at <= ?1))) "
        "ORDER BY looked_at",
        "id", clock_now(), RETRY_MS);
    g_autoptr(GPtrArray) due_polls = sql_all(transaction, rows, read_due_poll, (GDestroyNotify)due_poll_free);
    return transaction_finish(transaction, error) ? g_steal_pointer(&due_polls) : NULL;
}

/* Takes ownership of the event. */
static void deliver_event(Transaction *transaction, const Project *project, DeliveryVia via,
                          ForgeEvent *forge_event)
{
    g_autoptr(Delivery) delivery = g_new(Delivery, 1);
    *delivery = (Delivery){.via = via, .forge_event = forge_event};
    deliver(transaction, project, delivery);
}

static ForgeEvent *event_from_tip(const RefTip *tip, const char *before)
{
    ForgeEvent *forge_event = forge_event_from_ref_move(tip->ref, before, tip->commit);
    forge_event_read_message(forge_event, tip->message);
    return forge_event;
}

/* Returns the tips to store for the next poll. The first poll builds only the default branch, and not years
 * of tags. */
static json_t *deliver_ref_moves(Transaction *transaction, const Project *project, const RefListing *listing)
{
    sqlite3_stmt *row =
        sql_query(transaction, "SELECT tips FROM watches WHERE project = ?", "i", project->id);
    g_autoptr(json_t) known = sql_next(transaction, row) ? column_json(row, 0) : NULL;
    json_t *tips = json_object();
    EACH (const RefTip, tip, listing->tips) {
        const char *before = peek_text(known, tip->ref);
        if (known ? g_strcmp0(before, tip->commit) != 0 : g_strcmp0(tip->ref, listing->ref) == 0)
            deliver_event(transaction, project, VIA_POLL, event_from_tip(tip, before));
        json_object_set_new(tips, tip->ref, json_string(tip->commit));
    }
    const char *ref;
    const json_t *commit;
    json_object_foreach (known, ref, commit)
        if (!json_object_get(tips, ref))
            deliver_event(transaction, project, VIA_POLL,
                          forge_event_from_ref_move(ref, json_string_value(commit), NULL));
    return tips;
}

static gint64 next_time(const char *schedule)
{
    Cron cron;
    return cron_parse(&cron, schedule, NULL) ? cron_next(&cron, clock_now() / 1000) * 1000 : 0;
}

/* An invalid recipe leaves the schedules as they are, so that the scheduled build shows the recipe's
 * error. */
static void update_schedules(Transaction *transaction, gint64 project, const char *text)
{
    g_autoptr(Recipe) recipe = text ? recipe_parse(RECIPE_FILE, text, strlen(text), NULL) : NULL;
    if (text && !recipe)
        return;
    json_t *crons = json_object();
    for (guint i = 0; recipe && i < recipe->tiers->len; i++) {
        const Tier *tier = recipe->tiers->pdata[i];
        if (!tier->schedule)
            continue;
        json_object_set_new(crons, tier->name, json_string(tier->schedule));
        sql_run(transaction,
                "INSERT INTO schedules (project, tier, cron, due_at) VALUES (?, ?, ?, ?) ON CONFLICT "
                "DO UPDATE SET cron = excluded.cron, due_at = excluded.due_at WHERE cron != excluded.cron",
                "ittn", project, tier->name, tier->schedule, next_time(tier->schedule));
    }
    sql_run(transaction,
            "DELETE FROM schedules WHERE project = ? AND tier NOT IN (SELECT key FROM json_each(?))", "ij",
            project, crons);
}

static void run_schedule(Transaction *transaction, const Project *project, const RefListing *listing,
                         const char *tier)
{
    EACH (const RefTip, tip, listing->tips) {
        if (g_strcmp0(tip->ref, listing->ref) != 0)
            continue;
        ForgeEvent *forge_event = event_from_tip(tip, NULL);
        forge_event->kind = FORGE_EVENT_SCHEDULE;
        forge_event->tier = g_strdup(tier);
        deliver_event(transaction, project, VIA_SCHEDULE, forge_event);
    }
}

static void run_due_schedules(Transaction *transaction, const Project *project, const RefListing *listing)
{
    gint64 now = clock_now();
    for (;;) {
        sqlite3_stmt *row = sql_query(
            transaction, "SELECT tier, cron FROM schedules WHERE project = ? AND due_at <= ? ORDER BY tier",
            "ii", project->id, now);
        if (!sql_next(transaction, row))
            return;
        g_autofree char *tier = column_text(row, 0), *cron = column_text(row, 1);
        sql_run(transaction, "UPDATE schedules SET due_at = ? WHERE project = ? AND tier = ?", "nit",
                next_time(cron), project->id, tier);
        run_schedule(transaction, project, listing, tier);
    }
}

gboolean store_record_poll(Store *store, const Project *project, gint64 last_build, const RefListing *listing,
                           GError **error)
{
    g_autoptr(Transaction) transaction = transaction_write(store);
    /* If the project was changed or removed during the poll, the result is dropped. A new poll is then due,
     * or none is needed. */
    if (!sql_number(transaction,
                    sql_query(transaction, "SELECT id FROM projects WHERE id = ? AND url = ? AND forge IS ?",
                              "itj", project->id, project->url,
                              project->forge ? forge_to_json(project->forge) : NULL)))
        return transaction_finish(transaction, error);
    json_t *tips =
        project->forge && project->forge->poll ? deliver_ref_moves(transaction, project, listing) : NULL;
    sql_run(transaction,
            "REPLACE INTO watches (project, looked_at, last_build, recipe, tips) VALUES (?, ?, ?, ?, ?)",
            "iiitj", project->id, clock_now(), last_build, project->recipe, tips);
    update_schedules(transaction, project->id, project->recipe ? project->recipe : listing->recipe);
    run_due_schedules(transaction, project, listing);
    return transaction_finish(transaction, error);
}

gboolean store_record_failed_poll(Store *store, gint64 project, const char *reason, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_write(store);
    sql_run(transaction,
            "INSERT INTO watches (project, looked_at, error, last_build) SELECT id, ?2, ?3, 0 FROM projects "
            "WHERE id = ?1 ON CONFLICT DO UPDATE SET looked_at = ?2, error = ?3",
            "iit", project, clock_now(), reason);
    return transaction_finish(transaction, error);
}

json_t *store_describe_poll_state(Store *store, gint64 project, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_read(store);
    sqlite3_stmt *rows = sql_query(transaction,
                                   "SELECT looked_at AS 'looked_at:time', error FROM projects "
                                   "LEFT JOIN watches ON project = id WHERE id = ?",
                                   "i", project);
    g_autoptr(json_t) poll_state = sql_one(transaction, rows, row_to_json, "project");
    rows =
        sql_query(transaction,
                  "SELECT tier, cron, due_at AS 'due_at:time' FROM schedules WHERE project = ? ORDER BY tier",
                  "i", project);
    json_object_set_new(poll_state, "schedules", sql_array(transaction, rows));
    return transaction_finish(transaction, error) ? g_steal_pointer(&poll_state) : NULL;
}
