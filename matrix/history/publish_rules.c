#include "matrix/history/publish_rules.h"

#include "matrix/model/each.h"
#include "matrix/plan/plan.h"

gboolean publish_is_asked_for(const Recipe *recipe, const BuildRequest *request)
{
    const char *event = build_request_event_name(request);
    return request->kind != REQUEST_BISECT &&
           g_strv_contains((const char *const *)recipe->publish.on, event ? event : PUBLISH_ON_MANUAL);
}

/* Whether two builds of one commit would publish the same thing. Each scheduled tier is an event of its own.
 */
static gboolean same_target(const BuildSummary *a, const BuildSummary *b)
{
    return a->event == b->event && g_strcmp0(a->ref_name, b->ref_name) == 0 &&
           (a->event != FORGE_EVENT_SCHEDULE || g_strcmp0(a->tier, b->tier) == 0);
}

/* The id of the newest build with the same target and this state of its publish step, or 0. */
static gint64 find_peer(const GPtrArray *builds, const BuildSummary *build, PublishState state)
{
    EACH (const BuildSummary, other, builds)
        if (other->publish == state && same_target(other, build))
            return other->id;
    return 0;
}

static const char *explain_unfit(const PublishFacts *facts)
{
    if (facts->untrusted || facts->build->from_fork)
        return "the commit is not the project's own";
    if (facts->background)
        return "Heddle started this re-run by itself; to publish, re-run all of the first build";
    if (!facts->on_ref)
        return "the build is of a bare commit, or its ref no longer leads to the commit";
    if (!facts->whole)
        return "the build has only some of the cells; to publish, re-run all of the first build";
    if (facts->build->event == FORGE_EVENT_OTHER && facts->build->tier)
        return "the build was asked for only one tier; to publish, trigger one with no tier";
    return NULL;
}

PublishDecision publish_decide(const PublishFacts *facts, char **reason)
{
    const BuildSummary *build = facts->build;
    if ((*reason = g_strdup(explain_unfit(facts))))
        return PUBLISH_DECISION_SKIP;
    gint64 passed = find_peer(facts->builds, build, PUBLISH_PASSED);
    if (passed && build->kind != REQUEST_MANUAL) {
        *reason = g_strdup_printf("build %" G_GINT64_FORMAT " has published this commit already", passed);
        return PUBLISH_DECISION_SKIP;
    }
    gint64 running = find_peer(facts->builds, build, PUBLISH_RUNNING);
    if (running) {
        *reason = g_strdup_printf("build %" G_GINT64_FORMAT
                                  " was publishing this commit at the same time; see how that ended",
                                  running);
        return PUBLISH_DECISION_REFUSE;
    }
    gint64 failed = find_peer(facts->builds, build, PUBLISH_NOT_PASSED);
    if (failed && build->kind == REQUEST_EVENT) {
        *reason = g_strdup_printf("the publish step of build %" G_GINT64_FORMAT
                                  " did not pass, and Heddle never repeats that step by itself; check what "
                                  "was published, then re-run the build",
                                  failed);
        return PUBLISH_DECISION_REFUSE;
    }
    return PUBLISH_DECISION_RUN;
}

gboolean publish_rerun_is_whole(const GPtrArray *cells, const GPtrArray *original)
{
    g_autoptr(GHashTable) built = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    EACH (const Cell, cell, cells)
        g_hash_table_add(built, axes_key(cell->axes));
    EACH (const Cell, cell, original) {
        g_autofree char *key = axes_key(cell->axes);
        if (cell->outcome.state != CELL_UNSUPPORTED && !g_hash_table_contains(built, key))
            return FALSE;
    }
    return TRUE;
}

const Cell *publish_choose_cell(const GPtrArray *cells, const Recipe *recipe, const Inventory *inventory)
{
    const Cell *first = NULL;
    EACH (const Cell, cell, cells) {
        if (cell->outcome.state != CELL_PASSED)
            continue;
        g_autoptr(Cell) here = plan_cell(recipe, inventory, cell->axes);
        if (here->outcome.state == CELL_QUEUED)
            return cell;
        first = first ? first : cell;
    }
    return first;
}

void publish_apply_to_verdict(Build *build)
{
    const Cell *job = build->publication ? build->publication->job : NULL;
    if (build->state != BUILD_PASSED || !job || job->outcome.state == CELL_PASSED)
        return;
    build->state = job->outcome.state == CELL_FAILED ? BUILD_FAILED : BUILD_ERROR;
    g_free(build->reason);
    build->reason = g_strconcat("publishing did not succeed: ", job->outcome.reason, NULL);
}

gboolean publish_failure_stands(const GPtrArray *builds, const BuildSummary *build)
{
    if (build->publish != PUBLISH_NOT_PASSED)
        return FALSE;
    EACH (const BuildSummary, other, builds)
        if (other->id > build->id && !other->cancel_reason && same_target(other, build) &&
            !publish_is_still_owed(builds, other))
            return FALSE;
    return TRUE;
}

gboolean publish_is_still_owed(const GPtrArray *builds, const BuildSummary *build)
{
    return build->publish == PUBLISH_SKIPPED && !build->from_fork &&
           !find_peer(builds, build, PUBLISH_PASSED);
}
