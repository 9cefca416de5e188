#include "daemon/service/poll.h"

#include "daemon/service/delivery.h"
#include "daemon/store/poll_state.h"
#include "matrix/model/each.h"
#include "matrix/model/text.h"
#include "matrix/recipe/cron.h"
#include "matrix/recipe/recipe.h"
#include "runners/system/clock.h"

static void due_poll_free(DuePoll *due_poll)
{
    g_free(due_poll->project);
    g_free(due_poll);
}

static void add_if_due(const PollFacts *facts, gpointer due_polls)
{
    if (!poll_is_due(facts, clock_now()))
        return;
    DuePoll *due_poll = g_new(DuePoll, 1);
    *due_poll = (DuePoll){g_strdup(facts->project), facts->newest_build};
    g_ptr_array_add(due_polls, due_poll);
}

GPtrArray *poll_list_due(Store *store, GError **error)
{
    g_autoptr(GPtrArray) due_polls = g_ptr_array_new_with_free_func((GDestroyNotify)due_poll_free);
    g_autoptr(Transaction) transaction = transaction_read(store);
    poll_state_visit_projects(transaction, add_if_due, due_polls);
    return transaction_finish(transaction, error) ? g_steal_pointer(&due_polls) : NULL;
}

/* Takes ownership of the event. */
static void deliver_event(Transaction *transaction, const Project *project, DeliveryVia via,
                          ForgeEvent *forge_event)
{
    g_autoptr(Delivery) delivery = g_new(Delivery, 1);
    *delivery = (Delivery){.via = via, .forge_event = forge_event};
    delivery_apply(transaction, project, delivery);
}

static ForgeEvent *event_from_tip(const RefTip *tip, const char *before)
{
    ForgeEvent *forge_event = forge_event_from_ref_move(tip->ref, before, tip->commit);
    forge_event_read_message(forge_event, tip->message);
    return forge_event;
}

/* The first poll builds only the default branch, and not years of tags. */
static void deliver_ref_moves(Transaction *transaction, const Project *project, const RefListing *listing)
{
    g_autoptr(GHashTable) known = poll_state_find_tips(transaction, project->id);
    EACH (const RefTip, tip, listing->tips) {
        const char *before = known ? g_hash_table_lookup(known, tip->ref) : NULL;
        if (known ? g_strcmp0(before, tip->commit) != 0 : g_strcmp0(tip->ref, listing->ref) == 0)
            deliver_event(transaction, project, VIA_POLL, event_from_tip(tip, before));
    }
    if (!known)
        return;
    EACH (const RefTip, tip, listing->tips)
        g_hash_table_remove(known, tip->ref);
    guint count;
    g_autofree char **deleted = (char **)g_hash_table_get_keys_as_array(known, &count);
    text_sort(deleted, count);
    for (guint i = 0; i < count; i++)
        deliver_event(transaction, project, VIA_POLL,
                      forge_event_from_ref_move(deleted[i], g_hash_table_lookup(known, deleted[i]), NULL));
}

static void schedule_next_run(Transaction *transaction, gint64 project, char *tier, char *text)
{
    Cron cron;
    gint64 due_at = cron_parse(&cron, text, NULL) ? cron_next(&cron, clock_now() / 1000) * 1000 : 0;
    schedules_save(transaction, project, &(Schedule){tier, text, due_at});
}

/* An invalid recipe leaves the schedules as they are, so that the scheduled build shows the recipe's error.
 */
static void update_schedules(Transaction *transaction, gint64 project, const char *text)
{
    g_autoptr(Recipe) recipe = text ? recipe_parse(RECIPE_FILE, text, strlen(text), NULL) : NULL;
    if (text && !recipe)
        return;
    g_autoptr(GHashTable) wanted = g_hash_table_new(g_str_hash, g_str_equal);
    if (recipe)
        EACH (const Tier, tier, recipe->tiers)
            if (tier->schedule)
                g_hash_table_insert(wanted, tier->name, tier->schedule);

    /* A schedule that has not changed keeps its due time. */
    g_autoptr(GPtrArray) stored = schedules_list(transaction, project);
    EACH (const Schedule, schedule, stored) {
        if (g_strcmp0(g_hash_table_lookup(wanted, schedule->tier), schedule->cron) == 0)
            g_hash_table_remove(wanted, schedule->tier);
        else
            schedules_delete(transaction, project, schedule->tier);
    }
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, wanted);
    for (gpointer tier, cron; g_hash_table_iter_next(&iter, &tier, &cron);)
        schedule_next_run(transaction, project, tier, cron);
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
    g_autoptr(GPtrArray) schedules = schedules_list(transaction, project->id);
    EACH (const Schedule, schedule, schedules) {
        if (!schedule->due_at || schedule->due_at > now)
            continue;
        schedule_next_run(transaction, project->id, schedule->tier, schedule->cron);
        run_schedule(transaction, project, listing, schedule->tier);
    }
}

gboolean poll_apply(Store *store, const Project *project, gint64 last_build, const RefListing *listing,
                    GError **error)
{
    g_autoptr(Transaction) transaction = transaction_write(store);
    /* If the project was changed or removed during the poll, the result is dropped. A new poll is then due,
     * or none is needed. */
    if (!poll_state_project_is_unchanged(transaction, project))
        return transaction_finish(transaction, error);
    gboolean polls_refs = project->forge && project->forge->poll;
    if (polls_refs)
        deliver_ref_moves(transaction, project, listing);
    poll_state_save(transaction, project, last_build, polls_refs ? listing->tips : NULL);
    update_schedules(transaction, project->id, project->recipe ? project->recipe : listing->recipe);
    run_due_schedules(transaction, project, listing);
    return transaction_finish(transaction, error);
}
