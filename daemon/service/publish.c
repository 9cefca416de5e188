#include "daemon/service/publish.h"

#include "daemon/store/builds.h"
#include "daemon/store/cells.h"
#include "daemon/store/publications.h"
#include "matrix/history/publish_rules.h"

/* A re-run may repeat another re-run, so it is compared with the last build in that chain that had no list of
 * cells. */
static gboolean is_whole(Transaction *transaction, const Build *build)
{
    if (!build->request->cells)
        return TRUE;
    for (gint64 id = build->request->rerun_of; id;) {
        g_autoptr(Build) earlier = builds_find(transaction, id);
        if (earlier && !earlier->request->cells) {
            g_autoptr(GPtrArray) cells = cells_read(transaction, build->id),
                                 original = cells_read(transaction, id);
            return publish_rerun_is_whole(cells, original);
        }
        id = earlier ? earlier->request->rerun_of : 0;
    }
    return FALSE;
}

static void refuse(Transaction *transaction, gint64 build, const Axes *axes, const char *reason)
{
    g_auto(Outcome) outcome;
    outcome_init(&outcome, CELL_ERROR);
    outcome_set_state(&outcome, CELL_ERROR, "%s", reason);
    publications_add_job(transaction, build, axes);
    publications_end_job(transaction, build, &outcome);
}

gboolean publish_begin(Store *store, gint64 id, const Axes *axes, gboolean untrusted, PublishStart *start,
                       GError **error)
{
    g_autoptr(Transaction) transaction = transaction_write(store);
    g_autoptr(Build) build = builds_find(transaction, id);
    g_autoptr(BuildSummary) summary = builds_find_summary(transaction, id);
    *start = (PublishStart){.cancel_reason = summary ? g_strdup(summary->cancel_reason) : NULL};
    if (!build || !summary || summary->cancel_reason || summary->publish != PUBLISH_NOT_REACHED)
        return transaction_finish(transaction, error);

    g_autoptr(GPtrArray) builds = builds_list_of_commit(transaction, build->project_id, summary->commit);
    PublishFacts facts = {
        .build = summary,
        .builds = builds,
        .untrusted = untrusted,
        .background = build->request->background,
        .on_ref = build->source && build->source->ref,
        .whole = is_whole(transaction, build),
    };
    g_autofree char *reason = NULL;
    switch (publish_decide(&facts, &reason)) {
    case PUBLISH_DECISION_RUN:
        start->job = publications_add_job(transaction, id, axes);
        break;
    case PUBLISH_DECISION_SKIP:
        publications_mark_skipped(transaction, id, reason);
        break;
    case PUBLISH_DECISION_REFUSE:
        refuse(transaction, id, axes, reason);
        break;
    }
    return transaction_finish(transaction, error);
}

gboolean publish_finish(Store *store, gint64 build, const Outcome *outcome, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_write(store);
    publications_end_job(transaction, build, outcome);
    return transaction_finish(transaction, error);
}

void publish_mark_unknown(Outcome *outcome)
{
    outcome_set_state(
        outcome, CELL_ERROR,
        "the step was interrupted, so it is unknown what it published; check that, then re-run the build");
}

void publish_abandon(Transaction *transaction, gint64 build)
{
    g_auto(Outcome) outcome;
    outcome_init(&outcome, CELL_ERROR);
    publish_mark_unknown(&outcome);
    publications_end_job(transaction, build, &outcome);
}
