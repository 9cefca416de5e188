#include "matrix/history/result_summary_private.h"

#include "matrix/history/flakiness.h"
#include "matrix/model/each.h"

static GHashTable *name_table_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

gboolean name_table_has(GHashTable *table, const char *name)
{
    return table && name && g_hash_table_contains(table, name);
}

int name_table_number(GHashTable *table, const char *name)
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
            if (!name_table_has(own, name))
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
    g_hash_table_unref(cell->counted);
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
    *cell = (CellSummary){g_strdup(key),
                          state,
                          name_table_new(),
                          name_table_new(),
                          name_table_new(),
                          name_sets_new(),
                          0,
                          g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                          FALSE};
    g_ptr_array_add(summary->cells, cell);
    g_hash_table_insert(summary->by_key, cell->key, GUINT_TO_POINTER(summary->cells->len));
    return cell;
}

static FailureRole role_of(const Outcome *outcome, const Failure *failure)
{
    if (outcome->state != CELL_FAILED || outcome_failure_is_flaky(outcome, failure))
        return ROLE_FLAKY;
    if (failure != outcome->failures->pdata[0] && !failure->test)
        return ROLE_SECONDARY;
    return flakiness_is_unconfirmed(outcome, failure) ? ROLE_UNCONFIRMED_CAUSE : ROLE_CAUSE;
}

static gboolean lists_every_test(const Outcome *outcome, const Step *step)
{
    gint64 listed = 0;
    EACH (const TestResult, test, outcome->tests)
        listed += g_str_equal(test->step, step->name) && !g_str_equal(test->name, step->name);
    if (step->tests[TEST_PASSED] > 0)
        return listed >= step->tests[TEST_PASSED] + step->tests[TEST_SKIPPED];
    return step->counted.passed > 0 && listed >= step->counted.passed + step->counted.skipped;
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
            int role =
                MAX((int)role_of(outcome, failure), name_table_number(cell->signatures, failure->signature));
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
        /* A step without reports is recorded as one test with the step's name. No report lists that test. */
        gboolean is_step = g_str_equal(test->name, test->step);
        if (state != TEST_PASSED)
            g_hash_table_add(cell->not_passed, g_strdup(test->name));
        else if (!is_step)
            name_sets_add(passed, test->step, test->name);
        if (state == TEST_FAILED && test->signature && !is_step)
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
        added->reused = outcome->reused_from.build != 0;
        EACH (const Step, step, outcome->steps) {
            g_hash_table_insert(added->steps, g_strdup(step->name),
                                GINT_TO_POINTER(coverage_of(outcome, step)));
            if (step->counted.passed + step->counted.failed + step->counted.skipped > 0)
                g_hash_table_insert(added->counted, g_strdup(step->name),
                                    g_memdup2(&step->counted, sizeof step->counted));
        }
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

gboolean result_summary_is_reused(const ResultSummary *summary, int cell)
{
    return cell_at(summary, cell)->reused;
}
