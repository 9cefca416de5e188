/* In memory, a result summary stays in the JSON form in which it is stored. Each list in that JSON is an
 * object that is used as a set. Stored data fixes the keys, so "unproven", "bearers" and "roster" differ
 * from the names in CellSummary. */
#include "matrix/history/result_summary.h"

#include "matrix/model/each.h"

/* The results of one cell. The sets are borrowed from the summary's document, and may be NULL. */
typedef struct {
    const char *key;
    CellState state;
    const json_t *steps;        /* each step that the cell reached, with a StepCoverage */
    const json_t *signatures;   /* the signatures of its failures, each with a FailureRole */
    const json_t *not_passed;   /* tests that failed or were skipped */
    const json_t *failed_tests; /* by signature: the tests that failed with it, named as in the reports */
    const json_t *passed_tests; /* by step: the tests that its reports list as passed */
} CellSummary;

/* What a step's result says about the tests in the step. Stored by number. */
typedef enum {
    COVERAGE_NONE,
    COVERAGE_PASSED,
    COVERAGE_REPORTED,   /* it failed, and its reports say which tests passed */
    COVERAGE_ASSERTIONS, /* it has no reports, but only assertions failed, which lets the other tests run */
    COVERAGE_LISTED,     /* it passed, and the cell lists every test of its reports */
} StepCoverage;

/* The role of a signature in a cell. If it has several, the highest counts. Stored by number. */
typedef enum {
    ROLE_FLAKY,
    ROLE_SECONDARY,
    ROLE_CAUSE,
} FailureRole;

struct ResultSummary {
    json_t *document;
    GArray *cells;      /* CellSummary */
    GHashTable *by_key; /* index + 1 */
};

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

/* Returns the index of the set in `test_sets`, and adds the set if it is new. Most cells pass the same
 * tests, so each set of names is stored once. Takes ownership of the set. */
static json_int_t intern_test_set(json_t *test_sets, json_t *passed_tests)
{
    size_t at = 0;
    while (at < json_array_size(test_sets) && !json_equal(json_array_get(test_sets, at), passed_tests))
        at++;
    if (at == json_array_size(test_sets))
        json_array_append(test_sets, passed_tests);
    json_decref(passed_tests);
    return (json_int_t)at;
}

static void add_to_set(json_t *sets, const char *set, const char *member)
{
    if (!json_object_get(sets, set))
        json_object_set_new(sets, set, json_object());
    json_object_set_new(json_object_get(sets, set), member, json_true());
}

static json_t *summarize_cell(const Cell *cell, json_t *test_sets)
{
    const Outcome *outcome = &cell->outcome;
    json_t *steps = json_object(), *signatures = json_object(), *not_passed = json_object();
    json_t *failed_tests = json_object(), *passed_tests = json_object();
    EACH (const Step, step, outcome->steps)
        json_object_set_new(steps, step->name, json_integer(coverage_of(outcome, step)));
    EACH (const Failure, failure, outcome->failures) {
        json_int_t role = role_of(outcome, failure);
        json_object_set_new(signatures, failure->signature,
                            json_integer(MAX(role, decode_integer(signatures, failure->signature))));
        json_object_set_new(not_passed, failure->test, json_true());
    }
    EACH (const TestResult, test, outcome->tests) {
        TestState state = test_result_last_try(test)->state;
        StepCoverage coverage = decode_integer(steps, test->step);
        if (state != TEST_PASSED)
            json_object_set_new(not_passed, test->name, json_true());
        else if (coverage == COVERAGE_REPORTED || coverage == COVERAGE_LISTED)
            add_to_set(passed_tests, test->step, test->name);
        /* A step without reports is recorded as one test with the step's name. No report lists that test. */
        if (state == TEST_FAILED && test->signature && !g_str_equal(test->name, test->step))
            add_to_set(failed_tests, test->signature, test->name);
    }
    g_autofree char *key = axes_key(cell->axes);
    return json_pack("{ss ss so so so so sI}", "key", key, "state", CELL_STATE_NAMES[outcome->state], "steps",
                     steps, "signatures", signatures, "unproven", not_passed, "bearers", failed_tests,
                     "roster", intern_test_set(test_sets, passed_tests));
}

ResultSummary *result_summary_new(const GPtrArray *cells)
{
    json_t *cell_summaries = json_array(), *test_sets = json_array();
    EACH (const Cell, cell, cells)
        json_array_append_new(cell_summaries, summarize_cell(cell, test_sets));
    g_autoptr(json_t) document = json_pack("{so so}", "cells", cell_summaries, "rosters", test_sets);
    return result_summary_from_json(document);
}

ResultSummary *result_summary_from_json(const json_t *json)
{
    ResultSummary *summary = g_new(ResultSummary, 1);
    *summary = (ResultSummary){json_incref((json_t *)json), g_array_new(FALSE, FALSE, sizeof(CellSummary)),
                               g_hash_table_new(g_str_hash, g_str_equal)};
    size_t i;
    const json_t *cell;
    json_array_foreach (json_object_get(json, "cells"), i, cell) {
        CellSummary cell_summary = {
            .key = peek_text(cell, "key"),
            .state = decode_name(CELL_STATE_NAMES, peek_text(cell, "state"), CELL_ERROR),
            .steps = json_object_get(cell, "steps"),
            .signatures = json_object_get(cell, "signatures"),
            .not_passed = json_object_get(cell, "unproven"),
            .failed_tests = json_object_get(cell, "bearers"),
            .passed_tests = json_array_get(json_object_get(json, "rosters"), decode_integer(cell, "roster")),
        };
        g_array_append_val(summary->cells, cell_summary);
        g_hash_table_insert(summary->by_key, (char *)cell_summary.key, GSIZE_TO_POINTER(i + 1));
    }
    return summary;
}

json_t *result_summary_to_json(const ResultSummary *summary)
{
    return json_incref(summary->document);
}

void result_summary_free(ResultSummary *summary)
{
    g_hash_table_unref(summary->by_key);
    g_array_unref(summary->cells);
    json_decref(summary->document);
    g_free(summary);
}

int result_summary_size(const ResultSummary *summary)
{
    return (int)summary->cells->len;
}

const char *result_summary_key(const ResultSummary *summary, int cell)
{
    return g_array_index(summary->cells, CellSummary, cell).key;
}

int result_summary_find(const ResultSummary *summary, const char *key)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(summary->by_key, key)) - 1;
}

gboolean result_summary_has_verdict(const ResultSummary *summary, int cell)
{
    CellState state = g_array_index(summary->cells, CellSummary, cell).state;
    return state == CELL_PASSED || state == CELL_FAILED;
}

static const char *step_of(const FailureKey *failure_key)
{
    return failure_key->step ? failure_key->step : STEP_BUILD;
}

FailureStatus result_summary_status(const ResultSummary *summary, int cell, const FailureKey *failure_key)
{
    if (cell < 0 || !result_summary_has_verdict(summary, cell))
        return FAILURE_UNDECIDED;
    const CellSummary *cell_summary = &g_array_index(summary->cells, CellSummary, cell);
    const json_t *shown = json_object_get(cell_summary->signatures, failure_key->signature);
    FailureRole role = json_integer_value(shown);
    if (shown)
        return role == ROLE_CAUSE       ? FAILURE_PRESENT
               : role == ROLE_SECONDARY ? FAILURE_SECONDARY
                                        : FAILURE_UNDECIDED;
    const json_t *step = json_object_get(cell_summary->steps, step_of(failure_key));
    if (!step)
        return cell_summary->state == CELL_PASSED ? FAILURE_STEP_REMOVED : FAILURE_UNDECIDED;
    if (json_object_get(cell_summary->not_passed, failure_key->test))
        return FAILURE_UNDECIDED;
    StepCoverage coverage = json_integer_value(step);
    gboolean passing =
        coverage == COVERAGE_PASSED || coverage == COVERAGE_LISTED ||
        (coverage == COVERAGE_ASSERTIONS && failure_key->test) ||
        json_object_get(json_object_get(cell_summary->passed_tests, step_of(failure_key)), failure_key->test);
    return passing ? FAILURE_ABSENT : FAILURE_UNDECIDED;
}

FailureStatus result_summary_status_after(const ResultSummary *summary, int cell,
                                          const FailureKey *failure_key, const ResultSummary *failed,
                                          int failed_cell)
{
    FailureStatus status = result_summary_status(summary, cell, failure_key);
    json_t *failed_tests = json_object_get(
        g_array_index(failed->cells, CellSummary, failed_cell).failed_tests, failure_key->signature);
    if (status != FAILURE_ABSENT || !failed_tests)
        return status;
    const CellSummary *cell_summary = &g_array_index(summary->cells, CellSummary, cell);
    const json_t *passed = json_object_get(cell_summary->passed_tests, step_of(failure_key)), *member;
    gboolean gone = decode_integer(cell_summary->steps, step_of(failure_key)) == COVERAGE_LISTED;
    const char *test;
    json_object_foreach (failed_tests, test, member) {
        if (json_object_get(cell_summary->not_passed, test))
            return FAILURE_UNDECIDED;
        gone &= !json_object_get(passed, test);
    }
    return gone ? FAILURE_TESTS_REMOVED : FAILURE_ABSENT;
}
