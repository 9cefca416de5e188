#include "matrix/verdict/causes.h"

#include "matrix/model/each.h"
#include "matrix/verdict/failing_axes.h"

/* A cell, indexed for the search. `point` is the cell's own matrix point. One more point follows it for
 * each architecture that the cell lists. */
typedef struct {
    const Cell *cell;
    guint point;
    GHashTable *signatures; /* the signatures of all its failures */
    GHashTable *tests;      /* the names of its failed tests */
} IndexedCell;

/* A cause while its cells are being gathered. */
typedef struct {
    Cause *cause;
    const char *step;
    GPtrArray *failing; /* IndexedCell */
} CauseGroup;

void cause_free(Cause *cause)
{
    if (!cause)
        return;
    g_free(cause->signature);
    g_free(cause->text);
    g_free(cause->hint);
    g_free(cause->file);
    g_free(cause->test);
    g_clear_pointer(&cause->cells, g_array_unref);
    selector_free(cause->where);
    g_free(cause->summary);
    g_free(cause);
}

json_t *cause_to_json(const Cause *cause)
{
    json_t *cells = json_array();
    for (guint i = 0; i < cause->cells->len; i++)
        json_array_append_new(cells, json_integer(g_array_index(cause->cells, gint64, i)));
    return json_pack("{so ss so so so so sI so so so}", "signature", encode_text(cause->signature),
                     "category", CATEGORY_NAMES[cause->category], "text", encode_text(cause->text), "hint",
                     encode_text(cause->hint), "file", encode_text(cause->file), "test",
                     encode_text(cause->test), "line", (json_int_t)cause->line, "cells", cells, "where",
                     selector_to_json(cause->where), "summary", encode_text(cause->summary));
}

Cause *cause_from_json(const json_t *json)
{
    Cause *cause = g_new(Cause, 1);
    *cause = (Cause){
        .signature = decode_text(json, "signature"),
        .category = decode_name(CATEGORY_NAMES, peek_text(json, "category"), CATEGORY_UNKNOWN),
        .text = decode_text(json, "text"),
        .hint = decode_text(json, "hint"),
        .file = decode_text(json, "file"),
        .test = decode_text(json, "test"),
        .cells = g_array_new(FALSE, FALSE, sizeof(gint64)),
        .line = decode_integer(json, "line"),
        .where = selector_from_json(json_object_get(json, "where")),
        .summary = decode_text(json, "summary"),
    };
    size_t i;
    const json_t *item;
    json_array_foreach (json_object_get(json, "cells"), i, item) {
        gint64 id = json_integer_value(item);
        g_array_append_val(cause->cells, id);
    }
    return cause;
}

static IndexedCell *indexed_cell_new(const Cell *cell, MatrixPoints *points)
{
    IndexedCell *indexed = g_new(IndexedCell, 1);
    *indexed =
        (IndexedCell){cell, matrix_points_add(points, cell->axes, NULL),
                      g_hash_table_new(g_str_hash, g_str_equal), g_hash_table_new(g_str_hash, g_str_equal)};
    /* An image brings its own compiler, and much else. So the axis that chose the image says more. */
    if (cell->outcome.in_image)
        matrix_points_set_last_choice(points, AXIS_COMPILER);
    EACH (const ArchOutcome, arch, cell->outcome.architectures)
        matrix_points_add(points, cell->axes, arch->sm);
    EACH (const Failure, failure, cell->outcome.failures) {
        if (failure->signature)
            g_hash_table_add(indexed->signatures, failure->signature);
        if (failure->test)
            g_hash_table_add(indexed->tests, failure->test);
    }
    return indexed;
}

static void indexed_cell_free(IndexedCell *indexed)
{
    g_hash_table_unref(indexed->signatures);
    g_hash_table_unref(indexed->tests);
    g_free(indexed);
}

static CauseGroup *group_new(const Failure *failure)
{
    Cause *cause = g_new(Cause, 1);
    *cause = (Cause){.signature = g_strdup(failure->signature),
                     .category = failure->category,
                     .text = g_strdup(failure->text),
                     .hint = g_strdup(failure->hint),
                     .file = g_strdup(failure->file),
                     .test = g_strdup(failure->test),
                     .cells = g_array_new(FALSE, FALSE, sizeof(gint64)),
                     .line = failure->line};
    CauseGroup *group = g_new(CauseGroup, 1);
    *group = (CauseGroup){cause, failure->step, g_ptr_array_new()};
    return group;
}

static void group_free(CauseGroup *group)
{
    g_ptr_array_unref(group->failing);
    g_free(group);
}

static void group_failures(GPtrArray *groups, GHashTable *by_signature, IndexedCell *indexed)
{
    const GPtrArray *failures = indexed->cell->outcome.failures;
    EACH (const Failure, failure, failures) {
        if (!failure->signature || (failure != failures->pdata[0] && !failure->test))
            continue;
        CauseGroup *group = g_hash_table_lookup(by_signature, failure->signature);
        if (!group) {
            group = group_new(failure);
            g_ptr_array_add(groups, group);
            g_hash_table_insert(by_signature, failure->signature, group);
        } else if (group->failing->pdata[group->failing->len - 1] == indexed) {
            continue;
        }
        g_ptr_array_add(group->failing, indexed);
        g_array_append_val(group->cause->cells, indexed->cell->id);
    }
}

/* Labels a cell that did not fail with this cause. The cell counts as passing only if it got far enough to
 * show that. */
static PointLabel label_other_cell(const CauseGroup *group, const IndexedCell *indexed)
{
    const Outcome *outcome = &indexed->cell->outcome;
    const Step *step = group->step ? outcome_find_step(outcome, group->step) : NULL;
    /* An override or `cuda: none` may leave a cell without the step. */
    gboolean lacks_step = group->step && !step && outcome->steps->len > 0;
    if (outcome->state == CELL_PASSED)
        return lacks_step || (step && step->state != STEP_PASSED) ? POINT_NOT_REACHED : POINT_PASSING;
    if (outcome->state != CELL_FAILED)
        return POINT_NOT_REACHED;
    if (g_hash_table_contains(indexed->signatures, group->cause->signature))
        return POINT_IGNORED;
    if (step && step->state == STEP_PASSED)
        return POINT_PASSING;
    const char *test = group->cause->test;
    if (test && !g_hash_table_contains(indexed->tests, test) &&
        outcome_only_assertions_failed(outcome, group->step))
        return POINT_PASSING;
    return POINT_NOT_REACHED;
}

/* Labels each architecture that was built singly by its own result. Returns whether any of them failed
 * with this cause. */
static gboolean label_architectures(const CauseGroup *group, const IndexedCell *indexed, PointLabel *labels)
{
    const Outcome *outcome = &indexed->cell->outcome;
    const Step *build = outcome_find_step(outcome, STEP_BUILD);
    gboolean about_building = !group->step || g_str_equal(group->step, STEP_BUILD);
    if (outcome->state != CELL_FAILED || !about_building || (build && build->state == STEP_PASSED))
        return FALSE;

    gboolean any_failing = FALSE;
    PointLabel *label = &labels[indexed->point];
    EACH (const ArchOutcome, arch, outcome->architectures) {
        gboolean failing = arch->state == CELL_FAILED && !g_strcmp0(arch->signature, group->cause->signature);
        *++label = failing ? POINT_FAILING : arch->state == CELL_PASSED ? POINT_PASSING : POINT_IGNORED;
        any_failing |= failing;
    }
    return any_failing;
}

static void find_where(const CauseGroup *group, const GPtrArray *indexed_cells, const MatrixPoints *points)
{
    g_autofree PointLabel *labels = g_new0(PointLabel, matrix_points_count(points));
    EACH (const IndexedCell, indexed, group->failing)
        labels[indexed->point] = POINT_FAILING;
    EACH (const IndexedCell, indexed, indexed_cells) {
        if (indexed->cell->outcome.architectures->len && label_architectures(group, indexed, labels))
            labels[indexed->point] = POINT_IGNORED;
        else if (labels[indexed->point] != POINT_FAILING)
            labels[indexed->point] = label_other_cell(group, indexed);
    }
    group->cause->where = failing_axes_find(points, labels, &group->cause->summary);
}

static int compare_cell_counts(gconstpointer a, gconstpointer b)
{
    return (int)(*(Cause *const *)b)->cells->len - (int)(*(Cause *const *)a)->cells->len;
}

GPtrArray *causes_find(const GPtrArray *cells)
{
    g_autoptr(MatrixPoints) points = matrix_points_new();
    g_autoptr(GPtrArray) indexed_cells = g_ptr_array_new_with_free_func((GDestroyNotify)indexed_cell_free);
    g_autoptr(GPtrArray) groups = g_ptr_array_new_with_free_func((GDestroyNotify)group_free);
    g_autoptr(GHashTable) by_signature = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (const Cell, cell, cells) {
        if (cell->outcome.state == CELL_UNSUPPORTED)
            continue;
        IndexedCell *indexed = indexed_cell_new(cell, points);
        g_ptr_array_add(indexed_cells, indexed);
        if (cell->outcome.state == CELL_FAILED)
            group_failures(groups, by_signature, indexed);
    }

    GPtrArray *causes = g_ptr_array_new_with_free_func((GDestroyNotify)cause_free);
    EACH (const CauseGroup, group, groups) {
        find_where(group, indexed_cells, points);
        g_ptr_array_add(causes, group->cause);
    }
    /* The sort is stable, so causes with equally many cells stay in the order of their cells. */
    g_ptr_array_sort(causes, compare_cell_counts);
    return causes;
}
