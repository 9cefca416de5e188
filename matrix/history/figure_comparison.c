#include "matrix/history/figure_comparison.h"

#include "matrix/history/change_collector.h"
#include "matrix/model/each.h"

const char *const MACHINE_CODE_STATE_NAMES[] = {"unknown", "same", "changed", NULL};

/* A cell can have device code and list no kernels, as when Heddle 0.1.0 stored it. */
static gboolean is_whole(const Cell *cell)
{
    return cell_lists_all_kernels(cell) &&
           (cell->outcome.kernel_counts.built > 0 || cell->outcome.evidence == EVIDENCE_NONE);
}

static gboolean has_all_hashes(const Cell *cell)
{
    return is_whole(cell) && (cell->outcome.kernel_counts.hashed || cell->outcome.kernel_counts.built == 0);
}

static gboolean code_differs(MeasurementPair pair)
{
    if (!pair.base || !pair.head)
        return TRUE;
    gint64 base = pair.base->values[METRIC_CODE_HASH], head = pair.head->values[METRIC_CODE_HASH];
    return base != head && base != FIGURE_UNKNOWN && head != FIGURE_UNKNOWN;
}

static MachineCodeState compare_cell(ChangeCollector *collector, KernelSource source, const Cell *base,
                                     const Cell *head)
{
    if (!base || !cell_is_measured(base) || !cell_is_measured(head))
        return MACHINE_CODE_UNKNOWN;
    g_autoptr(CellDifference) difference = cell_difference_new(source, base, head, NULL);
    gboolean base_is_whole = is_whole(base), head_is_whole = is_whole(head);
    gboolean changed = FALSE;
    change_collector_start_cell(collector, head);
    for (guint i = 0; i < difference->pairs->len; i++) {
        MeasurementPair pair = g_array_index(difference->pairs, MeasurementPair, i);
        if ((!pair.base && !(pair.head->sm && base_is_whole)) ||
            (!pair.head && !(pair.base->sm && head_is_whole)))
            continue;
        change_collector_add(collector, pair);
        changed |= code_differs(pair);
    }
    if (changed)
        return MACHINE_CODE_CHANGED;
    return difference->kernels_known && has_all_hashes(base) && has_all_hashes(head) ? MACHINE_CODE_SAME
                                                                                     : MACHINE_CODE_UNKNOWN;
}

FigureComparison figure_comparison_make(KernelSource source, const GPtrArray *base, const GPtrArray *head)
{
    g_autoptr(GHashTable) base_cells = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    EACH (Cell, cell, base)
        g_hash_table_insert(base_cells, axes_key(cell->axes), cell);

    g_autoptr(ChangeCollector) collector = change_collector_new();
    gboolean changed = FALSE, unknown = FALSE, has_kernels = FALSE, lacks_base_kernels = FALSE;
    EACH (const Cell, cell, head) {
        if (cell->outcome.state == CELL_UNSUPPORTED)
            continue;
        g_autofree char *key = axes_key(cell->axes);
        const Cell *before = g_hash_table_lookup(base_cells, key);
        MachineCodeState state = compare_cell(collector, source, before, cell);
        lacks_base_kernels |= cell->outcome.kernel_counts.built > 0 && !(before && cell_is_measured(before));
        changed |= state == MACHINE_CODE_CHANGED;
        unknown |= state == MACHINE_CODE_UNKNOWN;
        has_kernels |= cell->outcome.kernel_counts.built > 0;
    }
    return (FigureComparison){change_collector_list(collector),
                              changed                   ? MACHINE_CODE_CHANGED
                              : unknown || !has_kernels ? MACHINE_CODE_UNKNOWN
                                                        : MACHINE_CODE_SAME,
                              lacks_base_kernels};
}
