#include "matrix/history/branch_status.h"

#include "matrix/history/comparison.h"
#include "matrix/model/each.h"

/* Like BRANCH_STATUS_MAX_BUILDS, but counting also the builds of the branch that this branch was cut from. */
#define MAX_TIMELINE_ENTRIES 500

void branch_status_free(BranchStatus *status)
{
    g_free(status->ref);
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

/* The ref's own builds back to its last build of the whole matrix, newest first. */
static GPtrArray *since_whole_build(const Timeline *timeline)
{
    GPtrArray *records = g_ptr_array_new();
    for (guint i = timeline->entries->len; i-- > 0 && records->len < BRANCH_STATUS_MAX_BUILDS;) {
        const TimelineEntry *entry = &g_array_index(timeline->entries, TimelineEntry, i);
        if (entry->own)
            g_ptr_array_add(records, entry->record);
        if (entry->own && entry->record->whole)
            break;
    }
    return records;
}

static BranchStatus *merge_builds(const char *ref, const GPtrArray *records, CellSource cells,
                                  gboolean last_gave_verdict)
{
    BranchStatus *status = g_new(BranchStatus, 1);
    *status = (BranchStatus){.ref = g_strdup(ref),
                             .cells = comparison_merge_cells(records, cells),
                             .commits = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free),
                             .complete = last_gave_verdict,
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
    EACH (const Cell, cell, status->cells) {
        CellState state = cell->allow_failure ? CELL_PASSED : cell->outcome.state;
        status->failed += state == CELL_FAILED;
        status->complete &= state != CELL_ERROR && state != CELL_CANCELLED;
    }
    return status;
}

BranchStatus *branch_status_new(const char *ref, const Timeline *timeline, CellSource cells,
                                gboolean last_gave_verdict)
{
    g_autoptr(GPtrArray) records = since_whole_build(timeline);
    return merge_builds(ref, records, cells, last_gave_verdict);
}

BranchStatus *branch_status_new_carried(const char *ref, const GPtrArray *records, gint64 build,
                                        CellSource cells)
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
    return chosen->len ? merge_builds(ref, chosen, cells, TRUE) : NULL;
}

const char *branch_status_commit_of(const BranchStatus *status, const Cell *cell)
{
    return g_hash_table_lookup(status->commits, &cell->build);
}

gboolean branch_status_counts_build(const char *ref, const FinishedBuild *build)
{
    if (build->in_history)
        return g_strcmp0(build->ref, ref) == 0;
    if (build->from_event)
        return g_strcmp0(build->requested_ref, ref) == 0 && !build->rerun;
    return g_strcmp0(build->source_ref, ref) == 0 && !build->commit_has_verdict;
}

void last_build_search_clear(LastBuildSearch *search)
{
    g_clear_pointer(&search->head, g_free);
}

gboolean last_build_search_add(LastBuildSearch *search, const FinishedBuild *build)
{
    if (search->builds++ == 0) {
        search->gave_verdict = build->gave_verdict;
        search->head = g_strdup(build->head);
    }
    if (search->head && g_strcmp0(search->head, build->commit) != 0)
        return search->builds < BRANCH_STATUS_MAX_BUILDS;
    search->gave_verdict = build->gave_verdict;
    return FALSE;
}
