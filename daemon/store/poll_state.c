#include "daemon/store/poll_state.h"

#include "daemon/store/rows.h"
#include "matrix/model/each.h"
#include "runners/system/clock.h"

void poll_state_visit_projects(Transaction *transaction, PollFactsVisitor *visit, gpointer context)
{
    sqlite3_stmt *rows = sql_query(
        transaction,
        "SELECT name, forge ->> 'poll', projects.recipe, newest.id, newest.recipe, "
        "EXISTS (SELECT 1 FROM schedules WHERE project = projects.id), "
        "(SELECT min(due_at) FROM schedules WHERE project = projects.id), "
        "polled_at IS NOT NULL, polled_at, error IS NOT NULL, last_build, polls.recipe "
        "FROM projects LEFT JOIN polls ON polls.project = projects.id "
        "LEFT JOIN builds AS newest ON newest.id = (SELECT id FROM builds WHERE project = projects.id "
        "  AND recipe IS NOT NULL ORDER BY id DESC LIMIT 1) ORDER BY polled_at",
        "");
    while (sql_next(transaction, rows)) {
        PollFacts facts = {
            .project = column_peek(rows, 0),
            .interval = sqlite3_column_int64(rows, 1),
            .own_recipe = column_peek(rows, 2),
            .newest_build = sqlite3_column_int64(rows, 3),
            .newest_recipe = column_peek(rows, 4),
            .has_schedules = sqlite3_column_int(rows, 5),
            .next_schedule = sqlite3_column_int64(rows, 6),
            .was_polled = sqlite3_column_int(rows, 7),
            .polled_at = sqlite3_column_int64(rows, 8),
            .failed = sqlite3_column_int(rows, 9),
            .polled_build = sqlite3_column_int64(rows, 10),
            .polled_recipe = column_peek(rows, 11),
        };
        visit(&facts, context);
    }
}

void poll_state_reset(Transaction *transaction, gint64 project, PollReset reset)
{
    sql_run(transaction,
            "UPDATE polls SET polled_at = iif(?, 0, polled_at), tips = iif(?, NULL, tips), "
            "last_build = iif(?, 0, last_build) WHERE project = ?",
            "dddi", reset.time, reset.tips, reset.build, project);
}

gboolean poll_state_project_is_unchanged(Transaction *transaction, const Project *project)
{
    sqlite3_stmt *row = sql_query(
        transaction, "SELECT 1 FROM projects WHERE id = ? AND url = ? AND forge IS ? AND recipe_file IS ?",
        "itjt", project->id, project->url, project->forge ? forge_to_json(project->forge) : NULL,
        project->recipe_file);
    return sql_next(transaction, row);
}

GHashTable *poll_state_find_tips(Transaction *transaction, gint64 project)
{
    sqlite3_stmt *row = sql_query(transaction, "SELECT tips FROM polls WHERE project = ?", "i", project);
    g_autoptr(json_t) json = sql_next(transaction, row) ? column_json(row, 0) : NULL;
    if (!json)
        return NULL;
    GHashTable *tips = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    const char *ref;
    const json_t *commit;
    json_object_foreach (json, ref, commit)
        g_hash_table_insert(tips, g_strdup(ref), g_strdup(json_string_value(commit)));
    return tips;
}

static json_t *tips_to_json(const GPtrArray *tips)
{
    json_t *json = json_object();
    EACH (const RefTip, tip, tips)
        json_object_set_new(json, tip->ref, json_string(tip->commit));
    return json;
}

void poll_state_save(Transaction *transaction, const Project *project, gint64 last_build,
                     const GPtrArray *tips)
{
    sql_run(transaction,
            "REPLACE INTO polls (project, polled_at, last_build, recipe, tips) VALUES (?, ?, ?, ?, ?)",
            "iiitj", project->id, clock_now(), last_build, project->recipe, tips ? tips_to_json(tips) : NULL);
}

gboolean store_record_failed_poll(Store *store, gint64 project, const char *reason, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_write(store);
    sql_run(transaction,
            "INSERT INTO polls (project, polled_at, error, last_build) SELECT id, ?2, ?3, 0 FROM projects "
            "WHERE id = ?1 ON CONFLICT DO UPDATE SET polled_at = ?2, error = ?3",
            "iit", project, clock_now(), reason);
    return transaction_finish(transaction, error);
}

void poll_state_free(PollState *state)
{
    g_free(state->error);
    g_clear_pointer(&state->schedules, g_ptr_array_unref);
    g_free(state);
}

static gpointer read_poll_state(sqlite3_stmt *row)
{
    PollState *state = g_new(PollState, 1);
    *state = (PollState){.polled_at = sqlite3_column_int64(row, 0), .error = column_text(row, 1)};
    return state;
}

PollState *store_find_poll_state(Store *store, gint64 project, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_read(store);
    /* After a reset, the error is of settings that the project no longer has. */
    sqlite3_stmt *row = sql_query(transaction,
                                  "SELECT polled_at, iif(polled_at, error, NULL) FROM projects LEFT JOIN "
                                  "polls ON project = id WHERE id = ?",
                                  "i", project);
    g_autoptr(PollState) state = sql_one(transaction, row, read_poll_state, "project");
    if (state)
        state->schedules = schedules_list(transaction, project);
    return transaction_finish(transaction, error) ? g_steal_pointer(&state) : NULL;
}
