#include "matrix/history/result_summary_private.h"

#include "matrix/model/each.h"

static GHashTable *name_table_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

/* Either argument may be NULL. */
static gboolean has_name(GHashTable *table, const char *name)
{
    return table && name && g_hash_table_contains(table, name);
}

/* 0 if the table lacks the name. */
static int number_of(GHashTable *table, const char *name)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(table, name));
}

GHashTable *name_sets_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_hash_table_unref);
}

void name_sets_add(GHashTable *sets, const char *set, const char *name)
{
    GHashTable *names = g_hash_table_lookup(sets, set);
    if (!names)
        g_hash_table_insert(sets, g_strdup(set), names = name_table_new());
    g_hash_table_add(names, g_strdup(name));
}

static gboolean name_sets_include(GHashTable *sets, GHashTable *others)
{
    GHashTableIter each_set, each_name;
    gpointer set, names, name;
    for (g_hash_table_iter_init(&each_set, others); g_hash_table_iter_next(&each_set, &set, &names);) {
        GHashTable *own = g_hash_table_lookup(sets, set);
        for (g_hash_table_iter_init(&each_name, names); g_hash_table_iter_next(&each_name, &name, NULL);)
            if (!has_name(own, name))
                return FALSE;
    }
    return TRUE;
}

static gboolean name_sets_equal(gconstpointer a, gconstpointer b)
{
    return name_sets_include((GHashTable *)a, (GHashTable *)b) &&
           name_sets_include((GHashTable *)b, (GHashTable *)a);
}

static void cell_summary_free(CellSummary *cell)
{
    g_free(cell->key);
    g_hash_table_unref(cell->steps);
    g_hash_table_unref(cell->signatures);
    g_hash_table_unref(cell->not_passed);
    g_hash_table_unref(cell->failed_tests);
    g_free(cell);
}

ResultSummary *result_summary_new_empty(void)
{
    ResultSummary *summary = g_new(ResultSummary, 1);
    *summary = (ResultSummary){g_ptr_array_new_with_free_func((GDestroyNotify)cell_summary_free),
                               g_hash_table_new(g_str_hash, g_str_equal),
                               g_ptr_array_new_with_free_func((GDestroyNotify)g_hash_table_unref)};
    return summary;
}

CellSummary *result_summary_add_cell(ResultSummary *summary, const char *key, CellState state)
{
    CellSummary *cell = g_new(CellSummary, 1);
    *cell = (CellSummary){g_strdup(key),   state, name_table_new(), name_table_new(), name_table_new(),
                          name_sets_new(), 0};
    g_ptr_array_add(summary->cells, cell);
    g_hash_table_insert(summary->by_key, cell->key, GUINT_TO_POINTER(summary->cells->len));
    return cell;
}

static FailureRole role_of(const Outcome *outcome, const Failure *failure)
{
    if (outcome->state != CELL_FAILED || outcome_failure_is_flaky(outcome, failure))
        return ROLE_FLAKY;
    return failure == outcome->failures->pdata[0] || failure->test ? ROLE_CAUSE : ROLE_SECONDARY;
}

static gboolean lists_every_test(const Outcome *outcome, const Step *step)
{
    gint64 listed = 0;
    EACH (const TestResult, test, outcome->tests)
        listed += g_str_equal(test->step, step->name);
    return step->tests[TEST_PASSED] > 0 && listed >= step->tests[TEST_PASSED] + step->tests[TEST_SKIPPED];
}

static StepCoverage coverage_of(const Outcome *outcome, const Step *step)
{
    if (step->state == STEP_PASSED)
        return lists_every_test(outcome, step) ? COVERAGE_LISTED : COVERAGE_PASSED;
    if (step->state != STEP_FAILED)
        return COVERAGE_NONE;
    if (step->tests[TEST_PASSED] + step->tests[TEST_FAILED] > 0)
        return COVERAGE_REPORTED;
    return outcome_only_assertions_failed(outcome, step->name) ? COVERAGE_ASSERTIONS : COVERAGE_NONE;
}

static void summarize_failures(CellSummary *cell, const Outcome *outcome)
{
    EACH (const Failure, failure, outcome->failures) {
        if (failure->signature) {
            int role = MAX((int)role_of(outcome, failure), number_of(cell->signatures, failure->signature));
            g_hash_table_insert(cell->signatures, g_strdup(failure->signature), GINT_TO_POINTER(role));
        }
        if (failure->test)
            g_hash_table_add(cell->not_passed, g_strdup(failure->test));
    }
}

static void summarize_tests(ResultSummary *summary, CellSummary *cell, const Outcome *outcome)
{
    g_autoptr(GHashTable) passed = name_sets_new();
    EACH (const TestResult, test, outcome->tests) {
        TestState state = test_result_last_try(test)->state;
        StepCoverage coverage = number_of(cell->steps, test->step);
        if (state != TEST_PASSED)
            g_hash_table_add(cell->not_passed, g_strdup(test->name));
        else if (coverage == COVERAGE_REPORTED || coverage == COVERAGE_LISTED)
            name_sets_add(passed, test->step, test->name);
        /* A step without reports is recorded as one test with the step's name. No report lists that test. */
        if (state == TEST_FAILED && test->signature && !g_str_equal(test->name, test->step))
            name_sets_add(cell->failed_tests, test->signature, test->name);
    }
    if (!g_ptr_array_find_with_equal_func(summary->passed_tests, passed, name_sets_equal,
                                          &cell->passed_tests)) {
        cell->passed_tests = summary->passed_tests->len;
        g_ptr_array_add(summary->passed_tests, g_steal_pointer(&passed));
    }
}

ResultSummary *result_summary_new(const GPtrArray *cells)
{
    ResultSummary *summary = result_summary_new_empty();
    EACH (const Cell, cell, cells) {
        const Outcome *outcome = &cell->outcome;
        g_autofree char *key = axes_key(cell->axes);
        CellSummary *added = result_summary_add_cell(summary, key, outcome->state);
        EACH (const Step, step, outcome->steps)
            g_hash_table_insert(added->steps, g_strdup(step->name),
                                GINT_TO_POINTER(coverage_of(outcome, step)));
        summarize_failures(added, outcome);
        summarize_tests(summary, added, outcome);
    }
    return summary;
}

void result_summary_free(ResultSummary *summary)
{
    g_hash_table_unref(summary->by_key);
    g_ptr_array_unref(summary->cells);
    g_ptr_array_unref(summary->passed_tests);
    g_free(summary);
}

static const CellSummary *cell_at(const ResultSummary *summary, int cell)
{
    return summary->cells->pdata[cell];
}

int result_summary_size(const ResultSummary *summary)
{
    return (int)summary->cells->len;
}

const char *result_summary_key(const ResultSummary *summary, int cell)
{
    return cell_at(summary, cell)->key;
}

int result_summary_find(const ResultSummary *summary, const char *key)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(summary->by_key, key)) - 1;
}

gboolean result_summary_has_verdict(const ResultSummary *summary, int cell)
{
    CellState state = cell_at(summary, cell)->state;
    return state == CELL_PASSED || state == CELL_FAILED;
}

static const char *step_of(const FailureKey *failure_key)
{
    return failure_key->step ? failure_key->step : STEP_BUILD;
}

/* The set of tests that passed in the step, or NULL. */
static GHashTable *passed_in(const ResultSummary *summary, int cell, const char *step)
{
    return g_hash_table_lookup(summary->passed_tests->pdata[cell_at(summary, cell)->passed_tests], step);
}

FailureStatus result_summary_status(const ResultSummary *summary, int cell, const FailureKey *failure_key)
{
    static const FailureStatus STATUSES[] = {[ROLE_FLAKY] = FAILURE_UNDECIDED,
                                             [ROLE_SECONDARY] = FAILURE_SECONDARY,
                                             [ROLE_CAUSE] = FAILURE_PRESENT};
    if (cell < 0 || !result_summary_has_verdict(summary, cell))
        return FAILURE_UNDECIDED;
    const CellSummary *results = cell_at(summary, cell);
    const char *step = step_of(failure_key);
    if (has_name(results->signatures, failure_key->signature))
        return STATUSES[number_of(results->signatures, failure_key->signature)];
    if (!has_name(results->steps, step))
        return results->state == CELL_PASSED ? FAILURE_STEP_REMOVED : FAILURE_UNDECIDED;
    if (has_name(results->not_passed, failure_key->test))
        return FAILURE_UNDECIDED;
    StepCoverage coverage = number_of(results->steps, step);
    gboolean passing = coverage == COVERAGE_PASSED || coverage == COVERAGE_LISTED ||
                       (coverage == COVERAGE_ASSERTIONS && failure_key->test) ||
                       has_name(passed_in(summary, cell, step), failure_key->test);
    return passing ? FAILURE_ABSENT : FAILURE_UNDECIDED;
}

FailureStatus result_summary_status_after(const ResultSummary *summary, int cell,
                                          const FailureKey *failure_key, const ResultSummary *failed,
                                          int failed_cell)
{
    FailureStatus status = result_summary_status(summary, cell, failure_key);
    GHashTable *failed_tests = cell_at(failed, failed_cell)->failed_tests;
    if (status != FAILURE_ABSENT || !has_name(failed_tests, failure_key->signature))
        return status;
    const CellSummary *results = cell_at(summary, cell);
    GHashTable *passed = passed_in(summary, cell, step_of(failure_key));
    gboolean gone = number_of(results->steps, step_of(failure_key)) == COVERAGE_LISTED;
    GHashTableIter tests;
    g_hash_table_iter_init(&tests, g_hash_table_lookup(failed_tests, failure_key->signature));
    for (gpointer test; g_hash_table_iter_next(&tests, &test, NULL);) {
        if (has_name(results->not_passed, test))
            return FAILURE_UNDECIDED;
        gone &= !has_name(passed, test);
    }
    return gone ? FAILURE_TESTS_REMOVED : FAILURE_ABSENT;
}
