/* Decides which builds a forge event starts and cancels. Forges repeat, delay and reorder their events, and a
 * poll reports the same changes again. So each event is first compared with earlier deliveries and builds. */
#include "daemon/service/branches.h"
#include "daemon/store/build_queue.h"
#include "daemon/store/deliveries_private.h"
#include "daemon/store/rows.h"
#include "matrix/model/each.h"
#include "matrix/model/text.h"

G_GNUC_PRINTF(3, 4) static void set_result(Delivery *delivery, DeliveryResult result, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    delivery->result = result;
    delivery->reason = g_strdup_vprintf(format, arguments);
    va_end(arguments);
}

/* Sets `retry` if the delivery was seen before, but its build gave no verdict. */
static gboolean drop_if_repeated(Transaction *transaction, gint64 project, Delivery *delivery,
                                 gboolean *retry)
{
    sqlite3_stmt *rows =
        sql_query(transaction,
                  "SELECT deliveries.id, build, state = 'error' FROM deliveries "
                  "LEFT JOIN builds ON builds.id = build WHERE deliveries.project = ? "
                  "AND forge_id = ? AND result != 'failed' ORDER BY build DESC, deliveries.id",
                  "it", project, delivery->forge_id);
    if (!sql_next(transaction, rows) || (*retry = sqlite3_column_int(rows, 2)))
        return FALSE;
    delivery->build = sqlite3_column_int64(rows, 1);
    set_result(delivery, DELIVERY_DUPLICATE, "it repeats delivery %lld", sqlite3_column_int64(rows, 0));
    return TRUE;
}

static gboolean drop_if_out_of_date(Transaction *transaction, gint64 project, Delivery *delivery)
{
    const ForgeEvent *forge_event = delivery->forge_event;
    if (!forge_event->time)
        return FALSE;
    gint64 newer = sql_number(
        transaction,
        sql_query(transaction,
                  "SELECT id FROM deliveries WHERE project = ? AND json_extract(news, '$.ref') = ? "
                  "AND json_extract(news, '$.time') > ?",
                  "iti", project, forge_event->ref, forge_event->time));
    if (newer)
        set_result(delivery, DELIVERY_IGNORED,
                   "delivery %" G_GINT64_FORMAT " had newer news of the pull request", newer);
    return newer != 0;
}

/* Cancels the builds that the event makes pointless, and returns how many. */
static guint cancel_outdated(Transaction *transaction, gint64 project, const ForgeEvent *forge_event)
{
    if (forge_event->kind != FORGE_EVENT_PULL_REQUEST && forge_event->kind != FORGE_EVENT_DELETION &&
        forge_event->kind != FORGE_EVENT_CLOSING)
        return 0;
    g_autofree char *ending =
        forge_event->kind == FORGE_EVENT_PULL_REQUEST ? NULL : forge_event_skip_reason(forge_event, NULL);
    sqlite3_stmt *rows =
        sql_query(transaction,
                  "SELECT id, coalesce(?5, iif(commit_hash = ?3, 'the pull request is now for ' || ?4, "
                  "                            'replaced by a newer push, ' || substr(?3, 1, 7))) AS reason "
                  "FROM builds WHERE project = ?1 AND ref = ?2 AND finished_at IS NULL "
                  "AND cancel_reason IS NULL "
                  "AND (?3 IS NULL OR commit_hash != ?3 OR (event IS NOT NULL AND base_branch != ?4))",
                  "itttt", project, forge_event->ref, forge_event->commit, forge_event->base, ending);
    g_autoptr(GPtrArray) builds = sql_all(transaction, rows, row_to_json, (GDestroyNotify)json_decref);
    EACH (const json_t, build, builds)
        build_queue_cancel(transaction, decode_integer(build, "id"), peek_text(build, "reason"));
    return builds->len;
}

/* Some webhooks name an annotated tag's own object. Only a checkout finds its commit, so this looks for an
 * earlier build of the tag. */
static char *peel_tag(Transaction *transaction, gint64 project, const ForgeEvent *forge_event)
{
    sqlite3_stmt *row = sql_query(
        transaction, "SELECT hash FROM moves WHERE project = ? AND ref = ? AND after = ? AND hash != after",
        "itt", project, forge_event->ref, forge_event->commit);
    return forge_event->kind == FORGE_EVENT_TAG && sql_next(transaction, row) ? column_text(row, 0)
                                                                              : g_strdup(forge_event->commit);
}

/* Whether a branch or tag has pointed elsewhere since it was last at this commit. If so, no earlier build
 * shows its current state.
 *
 * That is so if this move starts where the last move ended. Otherwise, a move that was delivered before is a
 * repeat, and a new move shows that some events were lost or reordered. The exception is a poll, which sees
 * several pushes as one move. */
static gboolean ref_returns_to_commit(Transaction *transaction, gint64 project, const Delivery *delivery,
                                      const char *commit)
{
    const ForgeEvent *forge_event = delivery->forge_event;
    sqlite3_stmt *last = sql_query(
        transaction,
        "SELECT hash IS ?4, after IS ?3 OR hash IS ?3, via = 'hook', "
        "EXISTS (SELECT 1 FROM moves WHERE project = ?1 AND ref = ?2 AND before IS ?3 AND hash = ?4) "
        "FROM moves WHERE project = ?1 AND ref = ?2 AND result != 'duplicate' ORDER BY id DESC",
        "ittt", project, forge_event->ref, forge_event->before, commit);
    if (!sql_next(transaction, last))
        return FALSE;
    gboolean same_target = sqlite3_column_int(last, 0), follows = sqlite3_column_int(last, 1);
    gboolean both_hooks = sqlite3_column_int(last, 2) && delivery->via == VIA_HOOK;
    gboolean seen_before = sqlite3_column_int(last, 3);
    return follows ? !same_target : !seen_before && (!same_target || both_hooks);
}

/* The build that has done, or will do, what the delivery asks; or 0. A build that gave no verdict does not
 * count, except for a poll: a poll does not undo a cancellation, and retries only a build that could not be
 * checked out. */
static gint64 find_duplicate_build(Transaction *transaction, gint64 project, const Delivery *delivery)
{
    const ForgeEvent *forge_event = delivery->forge_event;
    g_autofree char *commit = peel_tag(transaction, project, forge_event);
    gboolean only_unfinished = delivery->via == VIA_REPLAY || delivery->via == VIA_SCHEDULE;
    if (!only_unfinished && ref_returns_to_commit(transaction, project, delivery, commit))
        return 0;
    return sql_number(
        transaction,
        sql_query(transaction,
                  "SELECT iif(state != 'error' OR (?8 AND source IS NOT NULL), id, 0) FROM builds "
                  "WHERE project = ?1 AND commit_hash = ?2 AND +ref = ?3 AND event = ?4 "
                  "AND (?5 IS NULL OR tier = ?5) AND base_branch IS ?6 AND requested_cells IS NULL "
                  "AND (NOT ?7 OR finished_at IS NULL) AND (?8 OR cancel_reason IS NULL) ORDER BY id DESC",
                  "itttttdd", project, commit, forge_event->ref, FORGE_EVENT_KIND_NAMES[forge_event->kind],
                  forge_event->tier, forge_event->base, only_unfinished, delivery->via == VIA_POLL));
}

static void start_build(Transaction *transaction, gint64 project, Delivery *delivery)
{
    const ForgeEvent *forge_event = delivery->forge_event;
    if ((delivery->build = find_duplicate_build(transaction, project, delivery))) {
        set_result(delivery, DELIVERY_DUPLICATE, "build %" G_GINT64_FORMAT " is of the same ref and commit",
                   delivery->build);
        return;
    }
    if (build_queue_is_full(transaction)) {
        set_result(delivery, DELIVERY_FAILED, "the queue was at its limit; replay this once it has room");
        return;
    }
    BuildRequest build_request = {
        .ref = forge_event->ref,
        .commit = forge_event->commit,
        .base = forge_event->base,
        .head = forge_event->head,
        .tier = forge_event->tier,
        .kind = REQUEST_EVENT,
        .event = forge_event->kind,
        .from_fork = forge_event->from_fork,
    };
    delivery->build = build_queue_add(transaction, project, &build_request);
    delivery->result = DELIVERY_STARTED;
    if (forge_event->from_fork)
        delivery->reason = g_strdup("it comes from a fork, so its build needs approval");
}

static void remove_branch_if_deleted(Transaction *transaction, gint64 project, const ForgeEvent *forge_event)
{
    if (forge_event->kind == FORGE_EVENT_DELETION && g_str_has_prefix(forge_event->ref, BRANCH_PREFIX))
        branch_remove(transaction, project, forge_event->ref + strlen(BRANCH_PREFIX));
}

void trigger_policy_apply(Transaction *transaction, const Project *project, Delivery *delivery)
{
    guint cancelled = 0;
    /* A replay repeats an old event on purpose, so it is not dropped as repeated or out of date. Neither a
     * replay nor a retry cancels anything. */
    gboolean again = delivery->via == VIA_REPLAY;
    if (!again && (drop_if_repeated(transaction, project->id, delivery, &again) ||
                   drop_if_out_of_date(transaction, project->id, delivery)))
        return;
    if (!again) {
        cancelled = cancel_outdated(transaction, project->id, delivery->forge_event);
        remove_branch_if_deleted(transaction, project->id, delivery->forge_event);
    }
    g_autofree char *skip_reason = forge_event_skip_reason(delivery->forge_event, project->forge);
    if (!skip_reason)
        start_build(transaction, project->id, delivery);
    else if (cancelled)
        set_result(delivery, DELIVERY_IGNORED, "%s; cancelled %u unfinished build%s", skip_reason, cancelled,
                   text_plural(cancelled));
    else
        set_result(delivery, DELIVERY_IGNORED, "%s", skip_reason);
}
