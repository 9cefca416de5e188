#include "matrix/history/carry_rules.h"

#include "matrix/history/build_position.h"
#include "matrix/model/each.h"

static const CarryDecision BUILD = {CARRY_BUILD, NULL};

void carry_candidate_free(CarryCandidate *candidate)
{
    build_summary_free(candidate->build);
    g_free(candidate->hash);
    g_free(candidate->head);
    g_free(candidate);
}

gboolean carry_is_allowed(const BuildRequest *request)
{
    return request->kind == REQUEST_EVENT && request->commit && !request->recipe &&
           (request->event == FORGE_EVENT_PUSH || request->event == FORGE_EVENT_PULL_REQUEST);
}

static gboolean same(const char *a, const char *b)
{
    return g_strcmp0(a, b) == 0;
}

GStrv carry_list_wider_tiers(const Recipe *recipe, const char *tier)
{
    gboolean benchmark = TRUE;
    EACH (const Tier, own, recipe->tiers)
        if (same(own->name, tier))
            benchmark = own->benchmark;
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    EACH (const Tier, other, recipe->tiers)
        if (build_position_tier_is_whole(recipe, other->name) && (other->benchmark || !benchmark))
            g_strv_builder_add(names, other->name);
    return g_strv_builder_end(names);
}

static gboolean has_clear_verdict(const CarryCandidate *candidate)
{
    const BuildSummary *build = candidate->build;
    return (build->state == BUILD_PASSED || build->state == BUILD_FAILED) && !candidate->has_gaps &&
           build->publish != PUBLISH_NOT_PASSED;
}

static const CarryCandidate *find_latest(const GPtrArray *of_commit, gint64 id)
{
    const CarryCandidate *first = NULL, *standing = NULL;
    EACH (const CarryCandidate, candidate, of_commit)
        if (candidate->build->id == id)
            first = candidate;
    if (!first)
        return NULL;
    EACH (const CarryCandidate, later, of_commit) {
        const BuildSummary *build = later->build;
        if (build->id <= id || !build->planned || !build_state_is_final(build->state) ||
            build->state == BUILD_CANCELLED || !same(build->tier, first->build->tier) ||
            build->from_fork != first->build->from_fork)
            continue;
        /* The project's settings have changed, so the results of the two builds do not add up. */
        if (!same(later->hash, first->hash))
            return NULL;
        if (!standing && (!build->chosen_cells || later->sets_status))
            standing = later;
    }
    return standing ? standing : first;
}

static const BuildSummary *find_standing(const GPtrArray *of_commit, gint64 id)
{
    const CarryCandidate *latest = find_latest(of_commit, id);
    return latest && has_clear_verdict(latest) ? latest->build : NULL;
}

const BuildSummary *carry_find_replacement(const GPtrArray *of_commit, gint64 id)
{
    const CarryCandidate *latest = find_latest(of_commit, id);
    return latest && latest->build->id != id &&
                   (has_clear_verdict(latest) || latest->build->state == BUILD_FAILED)
               ? latest->build
               : NULL;
}

/* A build that was cancelled before its plan has no results, and is no part of the history. */
static gboolean left_no_trace(const BuildSummary *build)
{
    return build->cancel_reason && !build->planned;
}

static gboolean has_same_files(const CarryFacts *facts, const CarryCandidate *candidate)
{
    return same(candidate->hash, facts->hash) && (!candidate->build->from_fork || facts->build->from_fork);
}

/* Only a build that has published the same files to the same place can stand for one that would publish. */
static gboolean does_what_is_owed(const CarryFacts *facts, const BuildSummary *source)
{
    const BuildSummary *build = facts->build;
    return !facts->publishes || build->from_fork ||
           (source->event == build->event && same(source->ref_name, build->ref_name) &&
            (source->state != BUILD_PASSED || source->publish == PUBLISH_PASSED));
}

/* Returns FALSE if the candidate, which has the same files, leaves the decision to an older build. */
static gboolean judge(const CarryFacts *facts, const CarryCandidate *candidate, CarryDecision *decision)
{
    const BuildSummary *build = candidate->build;
    gboolean same_tier = same(build->tier, facts->build->tier);
    gboolean covers =
        same_tier || !build->tier || g_strv_contains((const char *const *)facts->wider_tiers, build->tier);
    *decision = BUILD;
    if (!build_state_is_final(build->state) && !build->cancel_reason) {
        if (!covers || candidate->background || !does_what_is_owed(facts, build))
            return FALSE;
        *decision = (CarryDecision){CARRY_WAIT, build};
        return TRUE;
    }
    const BuildSummary *standing =
        build->cancel_reason ? NULL
                             : find_standing(facts->of_commit(facts->context, build->commit), build->id);
    /* What failed in another tier may or may not be part of this one. */
    if (!standing || (standing->state == BUILD_FAILED && !same_tier))
        return TRUE;
    if (!covers || !does_what_is_owed(facts, standing))
        return standing->state == BUILD_FAILED;
    *decision = (CarryDecision){CARRY_VERDICT, standing};
    return TRUE;
}

/* A branch's badge and regressions follow the build that is nearest to its tip. That is not the last build
 * after a force-push, or if a push was delivered late. */
static gboolean is_nearest_on_branch(const CarryFacts *facts, const CarryCandidate *source)
{
    const char *commit = facts->build->commit, *built = source->build->commit;
    if (!commit_graph_descends(facts->graph, commit, built))
        return FALSE;
    int looked_at = 0;
    EACH (const CarryCandidate, other, facts->own) {
        if (other->build->id >= source->build->id || !other->build->planned)
            continue;
        if (same(source->head, built) || ++looked_at > TIMELINE_MAX_OUT_OF_ORDER)
            break;
        if (!same(other->build->commit, built) &&
            commit_graph_descends(facts->graph, other->build->commit, built))
            return FALSE;
    }
    return TRUE;
}

/* Looks back only as long as the ref's builds had the same files. */
static CarryDecision decide_by_own_ref(const CarryFacts *facts)
{
    CarryDecision decision = BUILD;
    EACH (const CarryCandidate, candidate, facts->own) {
        if (left_no_trace(candidate->build))
            continue;
        if (!has_same_files(facts, candidate) ||
            (facts->build->event == FORGE_EVENT_PUSH && !is_nearest_on_branch(facts, candidate)))
            return BUILD;
        if (judge(facts, candidate, &decision))
            break;
    }
    return decision;
}

/* The base may have moved on since the ref was cut from it. */
static CarryDecision decide_by_base(const CarryFacts *facts)
{
    CarryDecision decision = BUILD;
    EACH (const CarryCandidate, candidate, facts->base)
        if (!left_no_trace(candidate->build) && has_same_files(facts, candidate) &&
            judge(facts, candidate, &decision))
            break;
    return decision;
}

/* A branch with builds has a history of its own, which the base's verdict would contradict. So would a pull
 * request's own build of the same files. */
static gboolean may_use_base(const CarryFacts *facts)
{
    EACH (const CarryCandidate, candidate, facts->own)
        if (!left_no_trace(candidate->build) &&
            (facts->build->event == FORGE_EVENT_PUSH ||
             (has_same_files(facts, candidate) && candidate->build->state == BUILD_FAILED)))
            return FALSE;
    return TRUE;
}

/* A commit that has been built keeps a status that comes from its own builds. */
static gboolean commit_was_built(const CarryFacts *facts)
{
    const GPtrArray *builds = facts->of_commit(facts->context, facts->build->commit);
    EACH (const CarryCandidate, candidate, builds)
        if (candidate->build->planned)
            return TRUE;
    return FALSE;
}

CarryDecision carry_decide(const CarryFacts *facts)
{
    if (!facts->hash || !facts->on_ref || facts->build->cancel_reason || commit_was_built(facts))
        return BUILD;
    CarryDecision decision = decide_by_own_ref(facts);
    return decision.action == CARRY_BUILD && may_use_base(facts) ? decide_by_base(facts) : decision;
}

char *carry_explain(const BuildSummary *source)
{
    return g_strdup_printf("nothing in the recipe's paths differs from %.7s, so the verdict of build "
                           "%" G_GINT64_FORMAT " stands",
                           source->commit, source->id);
}
