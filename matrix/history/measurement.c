#include "matrix/history/measurement.h"

#include "matrix/gpu/occupancy.h"

#define ANONYMOUS_NAMESPACE "(anonymous namespace)"
/* A commit hash, or a number with the rest of a version such as 1.2rc1.dev4+g3f2a91c.d20300131. */
#define VERSION "\\bg?[0-9a-f]{7,40}\\b|\\d+(?:(?:\\.|\\.?(?:a|b|d|rc|dev|post))\\d+|\\+[0-9A-Za-z]+)*"

static Measurement measurement_without_figures(const char *name)
{
    Measurement measurement = {.name = name};
    for (int metric = 0; metric < METRIC_COUNT; metric++)
        measurement.values[metric] = FIGURE_UNKNOWN;
    return measurement;
}

Measurement measurement_of_kernel(const Kernel *kernel)
{
    const KernelFigures *figures = &kernel->figures;
    Measurement measurement = measurement_without_figures(kernel->name);
    measurement.source = kernel->source;
    measurement.sm = kernel->sm;
    measurement.block_size = figures->block_size;
    gint64 *values = measurement.values;
    values[METRIC_SPILLS] = figures->values[FIGURE_SPILLS];
    values[METRIC_REGISTERS] = figures->values[FIGURE_REGISTERS];
    values[METRIC_SHARED] = figures->values[FIGURE_SHARED];
    values[METRIC_STACK] = figures->values[FIGURE_STACK];
    values[METRIC_CODE_SIZE] = figures->values[FIGURE_CODE_SIZE];
    if (figures->code_hash)
        values[METRIC_CODE_HASH] = (gint64)figures->code_hash;
    Occupancy occupancy = occupancy_of(
        kernel->sm, (BlockResources){figures->block_size, values[METRIC_REGISTERS], values[METRIC_SHARED]});
    if (occupancy.max_warps)
        values[METRIC_OCCUPANCY] = (100 * occupancy.warps + occupancy.max_warps / 2) / occupancy.max_warps;
    return measurement;
}

Measurement measurement_of_artifact(const Artifact *artifact)
{
    Measurement measurement = measurement_without_figures(artifact->path);
    measurement.values[METRIC_SIZE] = artifact->size;
    return measurement;
}

static char *family_of_path(const char *path)
{
    static GRegex *version;
    if (g_once_init_enter(&version))
        g_once_init_leave(&version, g_regex_new(VERSION, G_REGEX_RAW, 0, NULL));
    return g_regex_replace_literal(version, path, -1, 0, "*", 0, NULL) ?: g_strdup(path);
}

char *measurement_family(const Measurement *measurement)
{
    if (!measurement->sm)
        return family_of_path(measurement->name);
    const char *end = measurement->name;
    while (g_str_has_prefix(end += strcspn(end, "<("), ANONYMOUS_NAMESPACE))
        end += strlen(ANONYMOUS_NAMESPACE);
    return g_strndup(measurement->name, end - measurement->name);
}

gboolean cell_is_measured(const Cell *cell)
{
    const Step *build = outcome_find_step(&cell->outcome, STEP_BUILD);
    const Failure *cause = outcome_root_cause(&cell->outcome);
    gboolean built =
        (build && build->state == STEP_PASSED) || (cause && cause->category == CATEGORY_OVER_BUDGET);
    return cell->outcome.state == CELL_PASSED || (cell->outcome.state == CELL_FAILED && built);
}

/* A test step may compile too, so one that failed may have left kernels out. */
gboolean cell_lists_all_kernels(const Cell *cell)
{
    const Failure *cause = outcome_root_cause(&cell->outcome);
    return cell_is_measured(cell) && !cell->outcome.kernel_counts.incomplete &&
           (cell->outcome.state == CELL_PASSED || (cause && g_strcmp0(cause->step, STEP_GPU_TEST) == 0));
}
