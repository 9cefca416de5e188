#include "matrix/history/commit_status_rules.h"

#include "matrix/history/publish_rules.h"
#include "matrix/model/each.h"
#include "matrix/verdict/required_cards.h"

#define MOST_REFS 10

/* Only the builds with the lowest number count. */
static int doubt(const BuildSummary *build)
{
    gboolean mistaken_request =
        build->state == BUILD_ERROR && !build->planned && build->kind != REQUEST_EVENT;
    return (mistaken_request ? 4 : 0) + (build->cancel_reason ? 2 : 0) + (build->from_fork ? 1 : 0);
}

static int severity(BuildState state)
{
    switch (state) {
    case BUILD_PASSED:
        return 0;
    case BUILD_ERROR:
        return 1;
    case BUILD_FAILED:
        return 3;
    default:
        return 2;
    }
}

static gboolean same_text(gconstpointer a, gconstpointer b)
{
    return g_strcmp0(a, b) == 0;
}

const BuildSummary *commit_status_choose_build(const GPtrArray *builds)
{
    int least_doubt = G_MAXINT;
    EACH (const BuildSummary, build, builds)
        least_doubt = MIN(least_doubt, doubt(build));

    const BuildSummary *worst = NULL;
    g_autoptr(GPtrArray) tiers_seen = g_ptr_array_new();
    EACH (const BuildSummary, build, builds) {
        if (doubt(build) != least_doubt)
            continue;
        gboolean newest_of_tier =
            build->planned && !g_ptr_array_find_with_equal_func(tiers_seen, build->tier, same_text, NULL);
        if (newest_of_tier)
            g_ptr_array_add(tiers_seen, build->tier);
        gboolean counts =
            newest_of_tier || !build_state_is_final(build->state) || publish_failure_stands(builds, build);
        if (!worst || (counts && severity(build->state) > severity(worst->state)))
            worst = build;
    }
    return worst;
}

gboolean commit_status_awaits_repeat(const GPtrArray *builds, const BuildSummary *build)
{
    if (build->kind != REQUEST_EVENT || build->event != FORGE_EVENT_SCHEDULE ||
        build_state_is_final(build->state))
        return FALSE;
    EACH (const BuildSummary, earlier, builds)
        if (same_text(earlier->tier, build->tier) && !earlier->chosen_cells && doubt(earlier) == 0 &&
            build_state_is_final(earlier->state))
            return TRUE;
    return FALSE;
}

/* A build by hand may name its commit by a hash or an expression. */
static gboolean names_ref(const BuildSummary *build)
{
    return build->kind != REQUEST_BISECT && build->ref_name &&
           !g_str_has_prefix(build->commit, build->ref_name) &&
           !g_regex_match_simple("\\AHEAD\\z|[~^:@]", build->ref_name, 0, 0);
}

GPtrArray *commit_status_list_refs(const GPtrArray *builds)
{
    GPtrArray *newest = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (BuildSummary, build, builds)
        if (newest->len < MOST_REFS && names_ref(build) && g_hash_table_add(seen, build->ref_name))
            g_ptr_array_add(newest, build);
    return newest;
}

static gboolean is_earlier_peer(const BuildSummary *build, const BuildSummary *rerun)
{
    return build->id < rerun->id && same_text(build->tier, rerun->tier) &&
           build->from_fork == rerun->from_fork;
}

const BuildSummary *rerun_find_baseline(const GPtrArray *builds, const BuildSummary *rerun)
{
    if (rerun->kind != REQUEST_RERUN)
        return NULL;
    const BuildSummary *cancelled = NULL;
    EACH (const BuildSummary, build, builds) {
        if (!is_earlier_peer(build, rerun) || !build->planned || build->chosen_cells)
            continue;
        if (!build->cancel_reason)
            return build;
        if (!cancelled)
            cancelled = build;
    }
    return cancelled;
}

gboolean rerun_builds_on(const GPtrArray *builds, const BuildSummary *rerun, const BuildSummary *build)
{
    const BuildSummary *baseline = rerun_find_baseline(builds, rerun);
    return build->id == rerun->id || build == baseline ||
           (baseline && build->kind == REQUEST_RERUN && build->id > baseline->id &&
            is_earlier_peer(build, rerun));
}

void cell_result_free(CellResult *result)
{
    g_free(result->axes_key);
    g_free(result);
}

/* For each axes key, the latest CellResult that passed or failed in a re-run since the baseline. */
static GHashTable *find_updates(const RerunFacts *facts)
{
    g_autoptr(GHashTable) reruns = g_hash_table_new(g_int64_hash, g_int64_equal);
    EACH (BuildSummary, build, facts->builds)
        if (build->kind == REQUEST_RERUN && build->id > facts->baseline->id &&
            is_earlier_peer(build, facts->rerun))
            g_hash_table_add(reruns, &build->id);
    GHashTable *updates = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (CellResult, result, facts->results)
        if ((result->state == CELL_PASSED || result->state == CELL_FAILED) &&
            g_hash_table_contains(reruns, &result->build))
            g_hash_table_insert(updates, result->axes_key, result);
    return updates;
}

static gboolean is_satisfied(const CellResult *result, const Recipe *recipe)
{
    if (result->state != CELL_PASSED || result->last_step_passed || !recipe)
        return result->state == CELL_PASSED;
    g_autoptr(json_t) json = json_loads(result->axes_key, 0, NULL);
    g_autoptr(Axes) axes = axes_from_json(json);
    return required_cards_of_cell(recipe, axes) != REQUIRE_ALL;
}

gboolean rerun_replaces_baseline(const RerunFacts *facts)
{
    if (publish_is_still_owed(facts->builds, facts->rerun))
        return FALSE;
    g_autoptr(GHashTable) updates = find_updates(facts);
    g_autoptr(GHashTable) chosen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    EACH (const Axes, axes, facts->chosen)
        g_hash_table_add(chosen, axes_key(axes));

    guint cells = 0, covered = 0, blocking = 0;
    EACH (const CellResult, cell, facts->results) {
        if (cell->build != facts->baseline->id || cell->state == CELL_UNSUPPORTED)
            continue;
        const CellResult *update = g_hash_table_lookup(updates, cell->axes_key);
        gboolean blocks = !cell->allow_failure && !is_satisfied(update ? update : cell, facts->recipe);
        gboolean is_covered = g_hash_table_contains(chosen, cell->axes_key);
        if (blocks && !is_covered)
            return FALSE;
        cells++;
        covered += is_covered;
        blocking += blocks;
    }
    return cells > 0 && (blocking > 0 || covered == cells || facts->rerun->state == BUILD_FAILED);
}
