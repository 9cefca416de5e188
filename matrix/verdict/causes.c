#include "matrix/verdict/causes.h"

#include "matrix/model/each.h"
#include "matrix/verdict/failing_axes.h"

/* A cell, indexed for the search. `point` is the cell's own matrix point. One more point follows it for
 * each architecture that the cell lists. */
typedef struct {
    const Cell *cell;
    guint point;
    gboolean built;         /* FALSE if only its axes count */
    GHashTable *signatures; /* the signatures of all its failures */
    GHashTable *tests;      /* the names of its failed tests */
} IndexedCell;

/* A cause while its cells are being gathered. */
typedef struct {
    Cause *cause;
    const char *step;
    GPtrArray *failing; /* IndexedCell */
} CauseGroup;

struct CauseIndex {
    MatrixPoints *points;
    GPtrArray *cells;   /* IndexedCell */
    GHashTable *groups; /* CauseGroup, by signature */
    GPtrArray *causes;
};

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

static IndexedCell *indexed_cell_new(const Cell *cell, gboolean built, MatrixPoints *points)
{
    IndexedCell *indexed = g_new(IndexedCell, 1);
    *indexed =
        (IndexedCell){cell, matrix_points_add(points, cell->axes, NULL), built,
                      g_hash_table_new(g_str_hash, g_str_equal), g_hash_table_new(g_str_hash, g_str_equal)};
    if (!built)
        return indexed;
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

static Cause *cause_new(const Failure *failure)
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
    return cause;
}

static CauseGroup *group_new(const Failure *failure)
{
    CauseGroup *group = g_new(CauseGroup, 1);
    *group = (CauseGroup){cause_new(failure), failure->step, g_ptr_array_new()};
    return group;
}

static void group_free(CauseGroup *group)
{
    g_ptr_array_unref(group->failing);
    g_free(group);
}

/* One of the OtherCells is not `own`. It adds no cause, and is not listed in one. */
static void group_failures(CauseIndex *index, IndexedCell *indexed, gboolean own)
{
    const GPtrArray *failures = indexed->cell->outcome.failures;
    EACH (const Failure, failure, failures) {
        if (!failure->signature || (failure != failures->pdata[0] && !failure->test))
            continue;
        CauseGroup *group = g_hash_table_lookup(index->groups, failure->signature);
        if (!group && own) {
            group = group_new(failure);
            g_ptr_array_add(index->causes, group->cause);
            g_hash_table_insert(index->groups, failure->signature, group);
        } else if (!group || group->failing->pdata[group->failing->len - 1] == indexed) {
            continue;
        }
        g_ptr_array_add(group->failing, indexed);
        if (own)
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

/* Returns a label for each point. The caller frees them. */
static PointLabel *label_points(const CauseIndex *index, const CauseGroup *group)
{
    PointLabel *labels = g_new0(PointLabel, matrix_points_count(index->points));
    EACH (const IndexedCell, indexed, group->failing)
        labels[indexed->point] = POINT_FAILING;
    EACH (const IndexedCell, indexed, index->cells) {
        if (!indexed->built)
            labels[indexed->point] = POINT_NOT_BUILT;
        else if (indexed->cell->outcome.architectures->len && label_architectures(group, indexed, labels))
            labels[indexed->point] = POINT_IGNORED;
        else if (labels[indexed->point] != POINT_FAILING)
            labels[indexed->point] = label_other_cell(group, indexed);
    }
    return labels;
}

static int compare_cell_counts(gconstpointer a, gconstpointer b)
{
    return (int)(*(Cause *const *)b)->cells->len - (int)(*(Cause *const *)a)->cells->len;
}

static void add_cell(CauseIndex *index, const Cell *cell, gboolean built, gboolean own)
{
    if (cell->outcome.state == CELL_UNSUPPORTED)
        return;
    IndexedCell *indexed = indexed_cell_new(cell, built, index->points);
    g_ptr_array_add(index->cells, indexed);
    if (built && cell->outcome.state == CELL_FAILED)
        group_failures(index, indexed, own);
}

static void note_verdict(GHashTable *decided, const Cell *cell)
{
    if (cell->outcome.state == CELL_PASSED || cell->outcome.state == CELL_FAILED)
        g_hash_table_add(decided, axes_key(cell->axes));
}

static gboolean has_verdict(GHashTable *decided, const Cell *cell)
{
    g_autofree char *key = axes_key(cell->axes);
    return g_hash_table_contains(decided, key);
}

static void add_other_cells(CauseIndex *index, OtherCells others)
{
    g_autoptr(GHashTable) decided = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    EACH (const IndexedCell, indexed, index->cells)
        note_verdict(decided, indexed->cell);
    if (others.known)
        EACH (const Cell, cell, others.known)
            if (!has_verdict(decided, cell)) {
                add_cell(index, cell, TRUE, FALSE);
                note_verdict(decided, cell);
            }
    if (others.not_built)
        EACH (const Cell, cell, others.not_built)
            if (!has_verdict(decided, cell))
                add_cell(index, cell, FALSE, FALSE);
}

CauseIndex *cause_index_new(const GPtrArray *cells, OtherCells others)
{
    CauseIndex *index = g_new(CauseIndex, 1);
    *index =
        (CauseIndex){matrix_points_new(), g_ptr_array_new_with_free_func((GDestroyNotify)indexed_cell_free),
                     g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)group_free),
                     g_ptr_array_new_with_free_func((GDestroyNotify)cause_free)};
    EACH (const Cell, cell, cells)
        add_cell(index, cell, TRUE, TRUE);
    if (index->causes->len > 0 && (others.known || others.not_built))
        add_other_cells(index, others);
    EACH (Cause, cause, index->causes) {
        g_autofree PointLabel *labels =
            label_points(index, g_hash_table_lookup(index->groups, cause->signature));
        cause->where = failing_axes_find(index->points, labels, &cause->summary);
    }
    /* The sort is stable, so causes with equally many cells stay in the order of their cells. */
    g_ptr_array_sort(index->causes, compare_cell_counts);
    return index;
}

void cause_index_free(CauseIndex *index)
{
    matrix_points_free(index->points);
    g_ptr_array_unref(index->cells);
    g_hash_table_unref(index->groups);
    g_ptr_array_unref(index->causes);
    g_free(index);
}

GPtrArray *cause_index_list(const CauseIndex *index)
{
    return index->causes;
}

GPtrArray *causes_find(const GPtrArray *cells)
{
    g_autoptr(CauseIndex) index = cause_index_new(cells, (OtherCells){0});
    return g_ptr_array_ref(index->causes);
}

static const Failure *find_failure(const Cell *cell, const char *signature)
{
    EACH (const Failure, failure, cell->outcome.failures)
        if (g_strcmp0(failure->signature, signature) == 0)
            return failure;
    g_assert_not_reached();
}

/* Labels the cell, and each of its architectures that failed, as passing. */
static void set_apart(const IndexedCell *indexed, PointLabel *labels)
{
    for (guint i = 0; i <= indexed->cell->outcome.architectures->len; i++)
        if (labels[indexed->point + i] == POINT_FAILING)
            labels[indexed->point + i] = POINT_PASSING;
}

Cause *cause_index_copy_part(const CauseIndex *index, const Cause *cause, const GArray *cells)
{
    const CauseGroup *group = g_hash_table_lookup(index->groups, cause->signature);
    g_autofree PointLabel *labels = label_points(index, group);
    Cause *copy = NULL;
    guint next = 0;
    EACH (const IndexedCell, indexed, group->failing) {
        if (next == cells->len || indexed->cell->id != g_array_index(cells, gint64, next))
            set_apart(indexed, labels);
        else if (next++ == 0)
            copy = cause_new(find_failure(indexed->cell, cause->signature));
    }
    g_assert(copy);
    g_array_append_vals(copy->cells, cells->data, cells->len);
    copy->where = failing_axes_find(index->points, labels, &copy->summary);
    return copy;
}
