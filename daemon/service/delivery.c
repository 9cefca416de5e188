#include "daemon/service/delivery.h"

#include "daemon/service/branches.h"
#include "daemon/service/cancel_build.h"
#include "daemon/service/notify.h"
#include "daemon/service/trigger.h"
#include "daemon/store/build_queue.h"
#include "daemon/store/builds.h"
#include "daemon/store/deliveries.h"
#include "daemon/store/pull_requests.h"
#include "matrix/model/each.h"

static void load_facts(Transaction *transaction, gint64 project, const Delivery *delivery,
                       TriggerFacts *facts)
{
    const ForgeEvent *event = delivery->forge_event;
    facts->original = deliveries_find_by_forge_id(transaction, project, delivery->forge_id);
    if (event->time)
        facts->newer_delivery = deliveries_find_newer(transaction, project, event->ref, event->time);
    if (trigger_may_cancel(event))
        facts->unfinished = builds_list_unfinished_of_ref(transaction, project, event->ref);
    if (!forge_event_asks_for_build(event))
        return;
    /* Some webhooks name an annotated tag's own object. Only a checkout finds its commit, so look for an
     * earlier build of the tag. */
    if (event->kind == FORGE_EVENT_TAG)
        facts->commit = deliveries_find_tag_commit(transaction, project, event->ref, event->commit);
    if (!facts->commit)
        facts->commit = g_strdup(event->commit);
    facts->builds = builds_list_of_commit(transaction, project, facts->commit);
    facts->last_move = deliveries_find_last_move(transaction, project, event->ref);
    facts->move_was_seen = facts->last_move && deliveries_have_move(transaction, project, event->ref,
                                                                    event->before, facts->commit);
}

static void record_pull_request(Transaction *transaction, gint64 project, const Delivery *delivery,
                                const TriggerFacts *facts)
{
    const ForgeEvent *event = delivery->forge_event;
    gboolean is_newest = delivery->via != VIA_REPLAY && !facts->original.id && !facts->newer_delivery;
    if (event->kind == FORGE_EVENT_PULL_REQUEST)
        pull_requests_save(transaction, project, event, is_newest);
    else if (event->kind == FORGE_EVENT_CLOSING && is_newest)
        pull_requests_mark_closed(transaction, project, event->ref);
}

static void act_on_event(Transaction *transaction, const Project *project, Delivery *delivery)
{
    g_auto(TriggerFacts) facts = {0};
    load_facts(transaction, project->id, delivery, &facts);
    record_pull_request(transaction, project->id, delivery, &facts);
    g_autoptr(TriggerDecision) decision = trigger_decide(delivery, project->forge, &facts);
    EACH (const Cancellation, cancellation, decision->cancellations)
        build_cancel_unfinished(transaction, cancellation->build, cancellation->reason);
    if (decision->deleted_branch)
        branch_remove(transaction, project->id, decision->deleted_branch);

    gboolean starts = decision->result == DELIVERY_STARTED;
    if (starts && trigger_queue_is_full(transaction)) {
        delivery->result = DELIVERY_FAILED;
        delivery->reason = g_strdup("the queue was at its limit; replay this once it has room");
        return;
    }
    delivery->result = decision->result;
    delivery->reason = g_steal_pointer(&decision->reason);
    delivery->build =
        starts ? build_queue_add(transaction, project->id, &decision->request) : decision->duplicate_of;
    if (starts)
        notify_build_change(transaction, delivery->build);
}

void delivery_apply(Transaction *transaction, const Project *project, Delivery *delivery)
{
    if (delivery->forge_event)
        act_on_event(transaction, project, delivery);
    /* A poll that only repeats what a webhook delivered is not logged. */
    if (delivery->via != VIA_POLL || delivery->result != DELIVERY_DUPLICATE)
        deliveries_insert(transaction, project->id, delivery);
}

gboolean delivery_receive(Store *store, const Project *project, Delivery *delivery, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_write(store);
    delivery_apply(transaction, project, delivery);
    return transaction_finish(transaction, error);
}
