#include "daemon/service/change_project.h"

#include "daemon/store/build_queue.h"
#include "daemon/store/outbox.h"
#include "daemon/store/poll_state.h"
#include "daemon/store/project_deletion.h"
#include "daemon/store/secret_erasure.h"
#include "daemon/store/secrets.h"

/* For each project. */
#define MAX_SECRETS 100
#define MAX_LISTENERS 20

gboolean project_change(Store *store, const Project *project, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_write(store);
    g_autoptr(Project) before = projects_find(transaction, project->id);
    if (!before)
        return transaction_finish(transaction, error);
    ProjectChange change = {
        .url = !g_str_equal(before->url, project->url),
        .credentials = before->credentials_changed_at != project->credentials_changed_at,
        .forge = !forge_equal(before->forge, project->forge),
        .default_branch = g_strcmp0(before->default_branch, project->default_branch) != 0,
        .recipe_file = g_strcmp0(before->recipe_file, project->recipe_file) != 0,
        .polls_refs = project->forge && project->forge->poll,
    };
    projects_update(transaction, project);
    if (change.url)
        projects_clear_remote_head(transaction, project->id);
    /* A corrected token or address should not have to wait out a back-off, and sends what was refused. */
    if (change.forge)
        outbox_reset_attempts(transaction, project->id);
    poll_state_reset(transaction, project->id, poll_reset_after(&change));
    return store_finish_and_erase(store, transaction, error);
}

gboolean project_set_secret(Store *store, gint64 project, const char *name, const char *value, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_write(store);
    if (secrets_count_others(transaction, project, name) >= MAX_SECRETS)
        transaction_fail(transaction, HEDDLE_ERROR_CONFLICT,
                         "the project is at its limit of %d secrets; remove one first", MAX_SECRETS);
    secrets_save(transaction, project, name, value);
    return store_finish_and_erase(store, transaction, error);
}

gboolean project_add_listener(Store *store, gint64 project, Listener *listener, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_write(store);
    if (listeners_count(transaction, project) >= MAX_LISTENERS)
        transaction_fail(transaction, HEDDLE_ERROR_CONFLICT,
                         "the project is at its limit of %d listeners; remove one first", MAX_LISTENERS);
    if (!listeners_insert(transaction, project, listener))
        transaction_fail(transaction, HEDDLE_ERROR_CONFLICT, "that address is notified already");
    return transaction_finish(transaction, error);
}

gboolean project_remove(Store *store, gint64 project, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_write(store);
    gint64 unfinished = build_queue_find_of_project(transaction, project);
    if (unfinished)
        transaction_fail(transaction, HEDDLE_ERROR_CONFLICT,
                         "its build %" G_GINT64_FORMAT " has not finished; cancel that first", unfinished);
    project_deletion_begin(transaction, project);
    return store_finish_and_erase(store, transaction, error);
}

gboolean project_remove_history(Store *store, gboolean *done, GError **error)
{
    *done = FALSE;
    for (gint64 end = g_get_monotonic_time() + G_TIME_SPAN_SECOND; !*done && g_get_monotonic_time() < end;) {
        g_autoptr(Transaction) transaction = transaction_write_progress(store);
        do
            *done = !project_deletion_continue(transaction);
        while (!*done && transaction_has_time_left(transaction));
        if (!transaction_finish(transaction, error))
            return FALSE;
    }
    return TRUE;
}
