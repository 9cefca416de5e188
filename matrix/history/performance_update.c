#include "matrix/history/performance_update.h"

#include "matrix/history/performance_narrowing.h"
#include "matrix/history/performance_opening.h"
#include "matrix/history/slowdown_draft.h"
#include "matrix/model/each.h"

/* The last commit of the line is only known as a parent, so its builds are still missing. */
static gboolean has_read(const PerformanceBranch *branch, const char *commit)
{
    int depth = timeline_depth_of(branch->timeline, commit);
    return depth >= 0 && depth + 1 < (int)branch->timeline->line->len;
}

static gboolean reaches_bases_of_slowdowns(const PerformanceBranch *branch, const TimelineEntry *entry)
{
    const GPtrArray *cells =
        branch->source.cells.cells_of(branch->source.cells.context, entry->record->build);
    EACH (const Cell, cell, cells) {
        const BenchmarkRun *run = cell->outcome.benchmarks;
        if (benchmark_run_was_compared(run) && run->counts[BENCHMARK_SLOWER] > 0 &&
            !has_read(branch, run->base_commit))
            return FALSE;
    }
    return TRUE;
}

gboolean performance_update_has_enough_history(const PerformanceBranch *branch, gint64 build,
                                               const GPtrArray *regressions)
{
    if (branch->timeline->line->len >= PERFORMANCE_MAX_COMMITS)
        return TRUE;
    const TimelineEntry *entry = timeline_find(branch->timeline, build);
    if (!entry)
        return FALSE;
    EACH (const Regression, regression, regressions)
        if (regression->state == REGRESSION_OPEN && regression->suspects > 1 &&
            g_str_equal(regression->branch, branch->name) &&
            timeline_depth_of(branch->timeline, regression_latest_episode(regression)->last_good) < 0)
            return FALSE;
    for (int i = 0; entry->own && i < result_summary_size(entry->record->result_summary); i++) {
        const char *key = result_summary_key(entry->record->result_summary, i);
        if (timeline_cell_at(branch, entry, key).cell && !performance_find_previous(branch, entry, key).cell)
            return FALSE;
    }
    return !entry->own || reaches_bases_of_slowdowns(branch, entry);
}

static BaselineVerdict judge_entry(const PerformanceBranch *branch, const Draft *draft,
                                   const Baseline *baseline, const TimelineEntry *entry)
{
    const Cell *bad = baseline_bad_cell(baseline, branch->source.cells);
    if (!bad)
        return BASELINE_UNKNOWN;
    g_autofree char *key = axes_key(bad->axes);
    if (entry->record->whole && result_summary_find(entry->record->result_summary, key) < 0)
        return BASELINE_GONE;
    const Cell *cell = timeline_cell_at(branch, entry, key).cell;
    return cell ? baseline_judge(baseline, branch->source, draft->regression, draft->families, cell, NULL)
                : BASELINE_UNKNOWN;
}

/* Looks for the first of the branch's own builds in which the baseline's figures have returned. All but the
 * `latest` were judged when they finished. Returns whether it found a new one. */
static gboolean close_baseline(const PerformanceBranch *branch, Draft *draft, Baseline *baseline,
                               const TimelineEntry *latest)
{
    const Timeline *timeline = branch->timeline;
    const TimelineEntry *bad = timeline_find(timeline, baseline->bad_build);
    const TimelineEntry *closing = timeline_find(timeline, baseline->closing_build);
    if (baseline->closing_build && !closing)
        return FALSE;
    for (guint i = 0; i < timeline->entries->len; i++) {
        const TimelineEntry *entry = &g_array_index(timeline->entries, TimelineEntry, i);
        if (entry == closing)
            break;
        /* The bad build may be too old for the timeline, or a force-push may have removed it. */
        gboolean is_later = bad ? entry > bad : entry->record->build > baseline->bad_build;
        if (!entry->own || !is_later || (entry != latest && !draft->baselines_changed))
            continue;
        BaselineVerdict verdict = judge_entry(branch, draft, baseline, entry);
        if (verdict <= BASELINE_RETURNED) {
            baseline->closing_build = entry->record->build;
            baseline->dropped = verdict != BASELINE_RETURNED;
            return TRUE;
        }
        if (verdict != BASELINE_UNKNOWN && entry->record->build > draft_episode(draft)->last_build) {
            draft_episode(draft)->last_build = entry->record->build;
            draft->changed = TRUE;
        }
    }
    return FALSE;
}

static void set_state(Draft *draft, const Timeline *timeline)
{
    Regression *regression = draft->regression;
    const TimelineEntry *last = NULL;
    gboolean is_open = FALSE, returned = FALSE;
    EACH (const Baseline, baseline, regression->baselines) {
        const TimelineEntry *closing = timeline_find(timeline, baseline->closing_build);
        if (closing && (!last || closing > last))
            last = closing;
        is_open |= !baseline->closing_build;
        returned |= baseline->closing_build && !baseline->dropped;
    }
    if (!is_open && !last)
        return;
    regression->state = is_open ? REGRESSION_OPEN : returned ? REGRESSION_FIXED : REGRESSION_DROPPED;
    regression->closing_build = is_open ? 0 : last->record->build;
    Episode *episode = draft_episode(draft);
    g_free(episode->fixed_in);
    episode->fixed_in = !is_open && returned ? g_strdup(last->record->commit) : NULL;
}

static void review(const PerformanceBranch *branch, Draft *draft, const TimelineEntry *latest)
{
    Regression *regression = draft->regression;
    gboolean closed_some = FALSE;
    if (regression->state != REGRESSION_ACCEPTED) {
        EACH (Baseline, baseline, regression->baselines)
            closed_some |= close_baseline(branch, draft, baseline, latest);
        draft->changed |= closed_some;
        if (draft->changed)
            set_state(draft, branch->timeline);
    }
    if (regression_is_slowdown(regression)) {
        /* A first build of the last good commit shows how the kernels changed. */
        draft->changed |= latest && g_str_equal(latest->record->commit, draft_episode(draft)->last_good);
        if (draft->changed)
            slowdown_describe(draft, branch);
    } else if (draft->baselines_changed || closed_some) {
        draft_describe(draft, branch->source);
    }
}

GArray *performance_update(const PerformanceBranch *branch, gint64 build, GPtrArray *regressions)
{
    g_auto(Drafts) drafts = drafts_new(branch, regressions);
    const TimelineEntry *entry = timeline_find(branch->timeline, build);
    /* A late build narrows the ranges first, since they decide what is new in it. */
    performance_narrow(&drafts);
    if (entry && entry->own) {
        performance_open(&drafts, entry);
        slowdown_open(&drafts, entry);
        performance_narrow(&drafts);
    }
    EACH (Draft, draft, drafts.drafts)
        if (draft_is_of_branch(draft, branch))
            review(branch, draft, entry);

    GArray *updates = g_array_new(FALSE, FALSE, sizeof(PerformanceUpdate));
    EACH (const Draft, draft, drafts.drafts)
        if (draft->changed && (draft->regression->changes->len > 0 || draft->merged_into))
            g_array_append_vals(
                updates, &(PerformanceUpdate){draft->regression, draft->was_open, draft->merged_into}, 1);
    return updates;
}
