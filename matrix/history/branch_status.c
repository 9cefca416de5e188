#include "matrix/history/branch_status.h"

#include "matrix/history/comparison.h"
#include "matrix/model/each.h"

/* Like BRANCH_STATUS_MAX_BUILDS, but counting also the builds of the branch that this branch was cut from. */
#define MAX_TIMELINE_ENTRIES 500

void branch_status_free(BranchStatus *status)
{
    g_free(status->ref);
    g_free(status->tip);
    g_free(status->commit);
    g_ptr_array_unref(status->cells);
    g_hash_table_unref(status->commits);
    g_ptr_array_unref(status->owners);
    g_free(status);
}

gboolean branch_status_has_enough(const Timeline *timeline)
{
    int own = 0;
    for (guint i = 0; i < timeline->entries->len; i++) {
        const TimelineEntry *entry = &g_array_index(timeline->entries, TimelineEntry, i);
        if (entry->own && (entry->record->whole || ++own == BRANCH_STATUS_MAX_BUILDS))
            return TRUE;
    }
    return timeline->entries->len >= MAX_TIMELINE_ENTRIES;
}

static gboolean has_cancelled_cell(const BuildRecord *record, CellSource source)
{
    const GPtrArray *cells = source.cells_of(source.context, record->build);
    EACH (const Cell, cell, cells)
        if (cell->outcome.state == CELL_CANCELLED)
            return TRUE;
    return FALSE;
}

/* The ref's own builds back to its last build of the whole matrix, newest first. If that build was cancelled,
 * the earlier builds of its commit still count, as they do for the commit's status. */
static GPtrArray *since_whole_build(const Timeline *timeline, CellSource cells)
{
    GPtrArray *records = g_ptr_array_new();
    const char *last_commit = NULL;
    for (guint i = timeline->entries->len; i-- > 0 && records->len < BRANCH_STATUS_MAX_BUILDS;) {
        const TimelineEntry *entry = &g_array_index(timeline->entries, TimelineEntry, i);
        if (!entry->own)
            continue;
        if (last_commit && !g_str_equal(entry->record->commit, last_commit))
            break;
        g_ptr_array_add(records, entry->record);
        if (entry->record->whole && !has_cancelled_cell(entry->record, cells))
            break;
        if (entry->record->whole)
            last_commit = entry->record->commit;
    }
    return records;
}

/* Does nothing if none of the cells that may not fail is in that state. */
static void take_state_of_cells(BranchStatus *status, CellState cell_state, BuildState state)
{
    EACH (const Cell, cell, status->cells)
        if (!cell->allow_failure && cell->outcome.state == cell_state) {
            status->state = state;
            status->deciding_build = cell->build;
            return;
        }
}

static void decide_state(BranchStatus *status, const BuildSummary *tip_build)
{
    status->state = tip_build ? tip_build->state : BUILD_CANCELLED;
    status->deciding_build = tip_build ? tip_build->id : status->build;
    if (status->state == BUILD_FAILED || status->state == BUILD_ERROR)
        return;
    /* The last of these has the most weight. */
    take_state_of_cells(status, CELL_CANCELLED, BUILD_CANCELLED);
    take_state_of_cells(status, CELL_ERROR, BUILD_ERROR);
    take_state_of_cells(status, CELL_FAILED, BUILD_FAILED);
}

static void decide_tip(BranchStatus *status, const BuildSummary *tip_build)
{
    /* A cancelled build may have left results that are newer than the last build that ran to its end. */
    gboolean has_results = tip_build && g_hash_table_contains(status->commits, &tip_build->id);
    gboolean is_carried = tip_build && tip_build->carried;
    gboolean gave_none = tip_build && tip_build->state == BUILD_ERROR && !has_results;
    status->tip = g_strdup(is_carried || gave_none ? tip_build->commit : status->commit);
    status->outdated = gave_none && g_strcmp0(status->tip, status->commit) != 0;
}

static BranchStatus *merge_builds(const char *ref, const GPtrArray *records, CellSource cells,
                                  const BuildSummary *tip_build)
{
    BranchStatus *status = g_new(BranchStatus, 1);
    *status = (BranchStatus){.ref = g_strdup(ref),
                             .cells = comparison_merge_cells(records, cells),
                             .commits = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free),
                             .owners = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref)};
    EACH (const BuildRecord, record, records) {
        g_ptr_array_add(status->owners,
                        g_ptr_array_ref((GPtrArray *)cells.cells_of(cells.context, record->build)));
        g_hash_table_insert(status->commits, g_memdup2(&record->build, sizeof(gint64)),
                            g_strdup(record->commit));
        if (!status->commit) {
            status->commit = g_strdup(record->commit);
            status->build = record->build;
        }
    }
    EACH (const Cell, cell, status->cells)
        status->failed += !cell->allow_failure && cell->outcome.state == CELL_FAILED;
    decide_state(status, tip_build);
    decide_tip(status, tip_build);
    return status;
}

BranchStatus *branch_status_new(const char *ref, const Timeline *timeline, CellSource cells,
                                const BuildSummary *tip_build)
{
    g_autoptr(GPtrArray) records = since_whole_build(timeline, cells);
    return merge_builds(ref, records, cells, tip_build);
}

BranchStatus *branch_status_new_carried(const char *ref, const GPtrArray *records, gint64 build,
                                        CellSource cells, const BuildSummary *tip_build)
{
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    for (guint i = records->len; i-- > 0;) {
        BuildRecord *record = records->pdata[i];
        if (record->build > build)
            continue;
        g_ptr_array_add(chosen, record);
        /* A re-run of chosen cells has only a part of the results. */
        if (!record->rerun && (record->ref || record->build == build))
            break;
    }
    return chosen->len ? merge_builds(ref, chosen, cells, tip_build) : NULL;
}

const char *branch_status_commit_of(const BranchStatus *status, const Cell *cell)
{
    return g_hash_table_lookup(status->commits, &cell->build);
}

gboolean branch_status_is_earlier(const BranchStatus *status, const Cell *cell)
{
    return status->outdated || !g_str_equal(branch_status_commit_of(status, cell), status->commit);
}

gboolean branch_status_may_decide(const char *ref, const BuildSummary *build)
{
    const char *name = g_str_has_prefix(ref, BRANCH_PREFIX) ? ref + strlen(BRANCH_PREFIX)
                       : g_str_has_prefix(ref, TAG_PREFIX)  ? ref + strlen(TAG_PREFIX)
                                                            : ref;
    return g_strcmp0(build->ref_name, name) == 0 && build_state_is_final(build->state) &&
           build->state != BUILD_CANCELLED;
}

gboolean branch_status_counts_build(const char *ref, const FinishedBuild *build)
{
    if (build->in_history)
        return g_strcmp0(build->ref, ref) == 0;
    if (build->from_event)
        return g_strcmp0(build->requested_ref, ref) == 0 && !build->rerun;
    return g_strcmp0(build->source_ref, ref) == 0 && !build->commit_has_verdict;
}

void tip_search_clear(TipSearch *search)
{
    g_clear_pointer(&search->commit, g_free);
    g_clear_pointer(&search->head, g_free);
}

gboolean tip_search_add(TipSearch *search, const FinishedBuild *build)
{
    if (search->builds++ == 0) {
        search->commit = g_strdup(build->commit);
        search->head = g_strdup(build->head);
    }
    if (search->head && g_strcmp0(search->head, build->commit) != 0)
        return search->builds < BRANCH_STATUS_MAX_BUILDS;
    g_free(search->commit);
    search->commit = g_strdup(build->commit);
    return FALSE;
}
