#include "matrix/history/trigger_rules.h"

#include "matrix/model/each.h"
#include "matrix/model/text.h"

void ref_move_free(RefMove *move)
{
    g_free(move->after);
    g_free(move->commit);
    g_free(move);
}

void trigger_facts_clear(TriggerFacts *facts)
{
    g_clear_pointer(&facts->unfinished, g_ptr_array_unref);
    g_clear_pointer(&facts->commit, g_free);
    g_clear_pointer(&facts->builds, g_ptr_array_unref);
    g_clear_pointer(&facts->last_move, ref_move_free);
}

static void cancellation_free(Cancellation *cancellation)
{
    g_free(cancellation->reason);
    g_free(cancellation);
}

void trigger_decision_free(TriggerDecision *decision)
{
    g_free(decision->reason);
    g_ptr_array_unref(decision->cancellations);
    g_free(decision);
}

static char *unless_admitted(char *const *patterns, const char *name, const char *what, const char *setting)
{
    return forge_filter_admits(patterns, name)
               ? NULL
               : g_strdup_printf("the %s \"%s\" does not match forge.%s", what, name, setting);
}

/* GitHub's merge queue pushes to gh-readonly-queue/BASE/pr-7-HASH, and waits until that has its statuses. So
 * [skip ci] does not apply to it. */
static char *skip_reason_of_push(const ForgeEvent *event, char *const *branches)
{
    const char *branch = event->ref + strlen(BRANCH_PREFIX);
    g_autofree char *valid = g_utf8_make_valid(branch, -1);
    g_autofree char *queued_for = text_find("\\Agh-readonly-queue/(.+)/pr-[^/]+\\z", valid);
    if (queued_for)
        return unless_admitted(branches, queued_for, "merge queue's base branch", "branches");
    return event->skip ? g_strdup("the commit says [skip ci]")
                       : unless_admitted(branches, branch, "branch", "branches");
}

char *trigger_skip_reason(const ForgeEvent *event, const Forge *forge)
{
    char *const *branches = forge ? forge->branches : NULL;
    switch (event->kind) {
    case FORGE_EVENT_OTHER:
        return g_strdup_printf("nothing is built for %s", event->remark);
    case FORGE_EVENT_PING:
        return g_strdup("a ping: the webhook works");
    case FORGE_EVENT_DELETION:
        return g_strdup_printf("%s was deleted", event->ref);
    case FORGE_EVENT_CLOSING:
        return g_strdup("the pull request was closed");
    case FORGE_EVENT_SCHEDULE:
        return NULL;
    case FORGE_EVENT_TAG:
        /* [skip ci] is ignored here: a release's commit often has it, so that only the tag is built. */
        return unless_admitted(forge ? forge->tags : NULL, event->ref + strlen(TAG_PREFIX), "tag", "tags");
    case FORGE_EVENT_PUSH:
        return skip_reason_of_push(event, branches);
    case FORGE_EVENT_PULL_REQUEST:
        return event->skip ? g_strdup("the pull request says [skip ci]")
                           : unless_admitted(branches, event->base, "base branch", "branches");
    }
    g_assert_not_reached();
}

static gboolean same(const char *a, const char *b)
{
    return g_strcmp0(a, b) == 0;
}

static gboolean known_to_differ(const char *a, const char *b)
{
    return a && b && !g_str_equal(a, b);
}

gboolean trigger_may_cancel(const ForgeEvent *event)
{
    return event->kind == FORGE_EVENT_PULL_REQUEST || event->kind == FORGE_EVENT_DELETION ||
           event->kind == FORGE_EVENT_CLOSING;
}

/* Why the event makes an unfinished build of its ref pointless, or NULL. */
static char *cancel_reason(const ForgeEvent *event, const BuildSummary *build)
{
    gboolean other_commit = !event->commit || known_to_differ(build->commit, event->commit);
    gboolean other_base = build->event != FORGE_EVENT_OTHER && known_to_differ(build->base, event->base);
    if (build->cancel_reason || (!other_commit && !other_base))
        return NULL;
    if (event->kind != FORGE_EVENT_PULL_REQUEST)
        return trigger_skip_reason(event, NULL);
    return other_commit ? g_strdup_printf("replaced by a newer push, %.7s", event->commit)
                        : g_strdup_printf("the pull request is now for %s", event->base);
}

static void cancel_outdated(TriggerDecision *decision, const ForgeEvent *event, const TriggerFacts *facts)
{
    EACH (const BuildSummary, build, facts->unfinished) {
        Cancellation cancellation = {build, cancel_reason(event, build)};
        if (cancellation.reason)
            g_ptr_array_add(decision->cancellations, g_memdup2(&cancellation, sizeof cancellation));
    }
    if (event->kind == FORGE_EVENT_DELETION && g_str_has_prefix(event->ref, BRANCH_PREFIX))
        decision->deleted_branch = event->ref + strlen(BRANCH_PREFIX);
}

/* Whether a branch or tag has pointed elsewhere since it was last at this commit. If so, no earlier build
 * shows its current state.
 *
 * That is so if this move starts where the last move ended. Otherwise, a move that was delivered before is a
 * repeat, and a new move shows that some events were lost or reordered. The exception is a poll, which sees
 * several pushes as one move. */
static gboolean ref_returns_to_commit(const Delivery *delivery, const TriggerFacts *facts)
{
    const RefMove *last = facts->last_move;
    if (!last)
        return FALSE;
    const char *before = delivery->forge_event->before;
    gboolean same_target = same(last->commit, facts->commit);
    if (same(last->after, before) || same(last->commit, before))
        return !same_target;
    gboolean both_hooks = last->via == VIA_HOOK && delivery->via == VIA_HOOK;
    return !facts->move_was_seen && (!same_target || both_hooks);
}

static gboolean does_what_event_asks(const BuildSummary *build, const ForgeEvent *event)
{
    return build->event == event->kind && same(build->ref, event->ref) && same(build->base, event->base) &&
           (!event->tier || same(build->tier, event->tier)) && !build->chosen_cells;
}

/* The build that has done, or will do, what the delivery asks; or 0. A build that gave no verdict does not
 * count, except for a poll: a poll does not undo a cancellation, and retries only a build that could not be
 * checked out. */
static gint64 find_duplicate_build(const Delivery *delivery, const TriggerFacts *facts)
{
    gboolean is_poll = delivery->via == VIA_POLL;
    gboolean only_unfinished = delivery->via == VIA_REPLAY || delivery->via == VIA_SCHEDULE;
    if (!only_unfinished && ref_returns_to_commit(delivery, facts))
        return 0;
    EACH (const BuildSummary, build, facts->builds) {
        if (!does_what_event_asks(build, delivery->forge_event) || (build->cancel_reason && !is_poll) ||
            (only_unfinished && build_state_is_final(build->state)))
            continue;
        return build->state != BUILD_ERROR || (is_poll && build->checked_out) ? build->id : 0;
    }
    return 0;
}

static BuildRequest request_for(const ForgeEvent *event)
{
    return (BuildRequest){
        .kind = REQUEST_EVENT,
        .event = event->kind,
        .ref = event->ref,
        .commit = event->commit,
        .base = event->base,
        .head = event->head,
        .tier = event->tier,
        .from_fork = event->from_fork,
    };
}

G_GNUC_PRINTF(3, 4)
static TriggerDecision *conclude(TriggerDecision *decision, DeliveryResult result, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    decision->result = result;
    decision->reason = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return decision;
}

TriggerDecision *trigger_decide(const Delivery *delivery, const Forge *forge, const TriggerFacts *facts)
{
    const ForgeEvent *event = delivery->forge_event;
    TriggerDecision *decision = g_new(TriggerDecision, 1);
    *decision =
        (TriggerDecision){.cancellations = g_ptr_array_new_with_free_func((GDestroyNotify)cancellation_free)};

    /* A replay repeats an old event on purpose, so it is not dropped as repeated or out of date. A repeat is
     * a retry if the first build gave no verdict. Neither a replay nor a retry cancels anything. */
    gboolean is_replay = delivery->via == VIA_REPLAY;
    gboolean is_retry = facts->original.build_had_error;
    if (!is_replay && !is_retry && facts->original.id) {
        decision->duplicate_of = facts->original.build;
        return conclude(decision, DELIVERY_DUPLICATE, "it repeats delivery %" G_GINT64_FORMAT,
                        facts->original.id);
    }
    if (!is_replay && facts->newer_delivery)
        return conclude(decision, DELIVERY_IGNORED,
                        "delivery %" G_GINT64_FORMAT " had newer news of the pull request",
                        facts->newer_delivery);
    if (!is_replay && !is_retry && trigger_may_cancel(event))
        cancel_outdated(decision, event, facts);

    g_autofree char *skip_reason = trigger_skip_reason(event, forge);
    guint cancelled = decision->cancellations->len;
    if (skip_reason && cancelled)
        return conclude(decision, DELIVERY_IGNORED, "%s; cancelled %u unfinished build%s", skip_reason,
                        cancelled, text_plural(cancelled));
    if (skip_reason)
        return conclude(decision, DELIVERY_IGNORED, "%s", skip_reason);
    if ((decision->duplicate_of = find_duplicate_build(delivery, facts)))
        return conclude(decision, DELIVERY_DUPLICATE,
                        "build %" G_GINT64_FORMAT " is of the same ref and commit", decision->duplicate_of);
    decision->result = DELIVERY_STARTED;
    decision->request = request_for(event);
    if (build_request_needs_approval(&decision->request))
        decision->reason = g_strdup("it comes from a fork, so its build needs approval");
    return decision;
}

BuildRequest trigger_rerun_request(const Build *build, GPtrArray *cells)
{
    const BuildRequest *first = build->request;
    const Source *source = build->source;
    return (BuildRequest){
        .kind = REQUEST_RERUN,
        .event = first->event,
        .rerun_of = build->id,
        /* The commit is now given, so the ref must be a full one, and not a hash or the default branch. */
        .ref = source && !first->commit ? source->ref : first->ref,
        .commit = source && source->commit ? source->commit : first->commit,
        .base = first->base,
        .tier = first->tier,
        .cells = cells->len ? cells : NULL,
        .from_fork = first->from_fork,
    };
}
