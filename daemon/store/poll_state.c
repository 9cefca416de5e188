#include "daemon/store/poll_state.h"

#include "daemon/store/rows.h"
#include "matrix/model/each.h"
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

gboolean poll_state_project_is_unchanged(Transaction *transaction, const Project *project)
{
    sqlite3_stmt *row =
        sql_query(transaction, "SELECT 1 FROM projects WHERE id = ? AND url = ? AND forge IS ?", "itj",
                  project->id, project->url, project->forge ? forge_to_json(project->forge) : NULL);
    return sql_next(transaction, row);
}

GHashTable *poll_state_find_tips(Transaction *transaction, gint64 project)
{
    sqlite3_stmt *row = sql_query(transaction, "SELECT tips FROM watches WHERE project = ?", "i", project);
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
            "REPLACE INTO watches (project, looked_at, last_build, recipe, tips) VALUES (?, ?, ?, ?, ?)",
            "iiitj", project->id, clock_now(), last_build, project->recipe, tips ? tips_to_json(tips) : NULL);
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
    sqlite3_stmt *row = sql_query(
        transaction, "SELECT looked_at, error FROM projects LEFT JOIN watches ON project = id WHERE id = ?",
        "i", project);
    g_autoptr(PollState) state = sql_one(transaction, row, read_poll_state, "project");
    if (state)
        state->schedules = schedules_list(transaction, project);
    return transaction_finish(transaction, error) ? g_steal_pointer(&state) : NULL;
}
