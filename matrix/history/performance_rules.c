#include "matrix/history/performance_rules.h"

#include "matrix/gpu/occupancy.h"

/* A figure regresses when it grows by both a share of itself and the floor. It has returned when it is
 * within a quarter of that share, or half of the floor, so a figure near the limit does not flap. */
typedef struct {
    double share;
    gint64 floor;
} GrowthLimit;

static const GrowthLimit SPILLS_LIMIT = {0.5, 16};
static const GrowthLimit SIZE_LIMIT = {0.2, 262144};
/* With small blocks, a step is as little as one warp in 32. */
#define LEAST_WARPS_LOST_PERCENT 10

static FigureVerdict judge_growth(GrowthLimit limit, gint64 base, gint64 head)
{
    if (base < 0 || head < 0)
        return VERDICT_UNKNOWN;
    gint64 growth = head - base;
    double allowed = limit.share * (double)base;
    if (growth >= limit.floor && (double)growth >= allowed)
        return VERDICT_REGRESSED;
    return growth <= limit.floor / 2 || (double)growth <= allowed / 4 ? VERDICT_RETURNED : VERDICT_WORSE;
}

static Occupancy occupancy_at(const Measurement *kernel, gint64 block_size)
{
    return occupancy_of(kernel->sm, (BlockResources){block_size, kernel->values[METRIC_REGISTERS],
                                                     kernel->values[METRIC_SHARED]});
}

/* Whoever changes a block size chooses another occupancy, so that opens nothing. */
static FigureVerdict judge_occupancy(const Measurement *base, const Measurement *head)
{
    if (!base->sm)
        return VERDICT_UNKNOWN;
    Occupancy before = occupancy_at(base, base->block_size), after = occupancy_at(head, base->block_size);
    if (!before.max_warps || !after.max_warps)
        return VERDICT_UNKNOWN;
    int had = before.warps * after.max_warps, lost = had - after.warps * before.max_warps;
    if (lost <= 0)
        return VERDICT_RETURNED;
    return head->block_size == base->block_size && 100 * lost >= LEAST_WARPS_LOST_PERCENT * had
               ? VERDICT_REGRESSED
               : VERDICT_WORSE;
}

FigureVerdict performance_judge(PerformanceCategory category, const Measurement *base,
                                const Measurement *head)
{
    if (category == PERFORMANCE_OCCUPANCY)
        return judge_occupancy(base, head);
    return category == PERFORMANCE_SPILLS
               ? judge_growth(SPILLS_LIMIT, base->values[METRIC_SPILLS], head->values[METRIC_SPILLS])
               : judge_growth(SIZE_LIMIT, base->values[METRIC_SIZE], head->values[METRIC_SIZE]);
}

gboolean performance_concerns(PerformanceCategory category, Metric metric)
{
    if (category == PERFORMANCE_OCCUPANCY)
        return metric == METRIC_OCCUPANCY || metric == METRIC_REGISTERS || metric == METRIC_SHARED;
    return metric == (category == PERFORMANCE_SPILLS ? METRIC_SPILLS : METRIC_SIZE);
}

const char *performance_hint(PerformanceCategory category)
{
    static const char *const HINTS[PERFORMANCE_CATEGORY_COUNT] = {
        [PERFORMANCE_SPILLS] = "Values that do not fit in registers go through local memory. Keep fewer "
                               "values live, or relax __launch_bounds__ or -maxrregcount.",
        [PERFORMANCE_OCCUPANCY] = "Fewer blocks fit on a multiprocessor. The second argument of "
                                  "__launch_bounds__ makes the compiler keep to a number of blocks.",
        [PERFORMANCE_SIZE] = "Look for more template instances, more architectures, or debug information.",
        [PERFORMANCE_SLOWER] = "Look at the kernels that changed, and at the code that launches them. If the "
                               "slowdown is intended, accept it.",
    };
    return HINTS[category];
}
