#include "matrix/history/failure_status.h"

#include "matrix/history/result_summary_private.h"
#include "matrix/verdict/report_failures.h"

static const CellSummary *results_of(SummarizedCell cell)
{
    return cell.summary->cells->pdata[cell.index];
}

static const char *step_of(const FailureKey *failure_key)
{
    return failure_key->step ? failure_key->step : STEP_BUILD;
}

/* A cell lists its image's setup only if that failed. */
static gboolean is_passed_setup(SummarizedCell cell, const char *step)
{
    return g_str_equal(step, STEP_SETUP) && !name_table_has(results_of(cell)->steps, step);
}

static StepCoverage coverage_of(SummarizedCell cell, const char *step)
{
    if (is_passed_setup(cell, step))
        return COVERAGE_PASSED;
    return name_table_number(results_of(cell)->steps, step);
}

static gboolean step_passed(SummarizedCell cell, const char *step)
{
    return coverage_of(cell, step) == COVERAGE_PASSED || coverage_of(cell, step) == COVERAGE_LISTED;
}

static gboolean test_passed(SummarizedCell cell, const char *step, const char *test)
{
    return name_table_has(
        g_hash_table_lookup(cell.summary->passed_tests->pdata[results_of(cell)->passed_tests], step), test);
}

static CaseCounts counted_in(SummarizedCell cell, const char *step)
{
    const CaseCounts *counts = cell.summary ? g_hash_table_lookup(results_of(cell)->counted, step) : NULL;
    return counts ? *counts : (CaseCounts){0};
}

FailureStatus result_summary_status(const ResultSummary *summary, int cell, const FailureKey *failure_key)
{
    static const FailureStatus STATUSES[] = {[ROLE_FLAKY] = FAILURE_UNDECIDED,
                                             [ROLE_SECONDARY] = FAILURE_SECONDARY,
                                             [ROLE_CAUSE] = FAILURE_PRESENT,
                                             [ROLE_UNCONFIRMED_CAUSE] = FAILURE_UNCONFIRMED};
    if (cell < 0 || !result_summary_has_verdict(summary, cell))
        return FAILURE_UNDECIDED;
    SummarizedCell at = {summary, cell};
    const CellSummary *results = results_of(at);
    const char *step = step_of(failure_key);
    if (name_table_has(results->signatures, failure_key->signature))
        return STATUSES[name_table_number(results->signatures, failure_key->signature)];
    if (!name_table_has(results->steps, step) && !is_passed_setup(at, step))
        return results->state == CELL_PASSED ? FAILURE_STEP_REMOVED : FAILURE_UNDECIDED;
    if (name_table_has(results->not_passed, failure_key->test))
        return FAILURE_UNDECIDED;
    gboolean passing = step_passed(at, step) ||
                       (coverage_of(at, step) == COVERAGE_ASSERTIONS && failure_key->test) ||
                       test_passed(at, step, failure_key->test);
    return passing ? FAILURE_ABSENT : FAILURE_UNDECIDED;
}

FailureStatus failure_status_after_pass(SummarizedCell cell, const FailureKey *failure_key,
                                        SummarizedCell good)
{
    FailureStatus status = result_summary_status(cell.summary, cell.index, failure_key);
    const char *step = step_of(failure_key);
    if (status != FAILURE_ABSENT || step_passed(cell, step) || test_passed(cell, step, failure_key->test))
        return status;
    CaseCounts now = counted_in(cell, step), before = counted_in(good, step);
    return now.passed + now.failed < before.passed + before.failed ? FAILURE_UNDECIDED : FAILURE_ABSENT;
}

/* For a test that the runner does not name when it passes. The failed run may have stopped early, so the good
 * run counts too. */
static gboolean ran_no_fewer_tests(SummarizedCell cell, const char *step, SummarizedCell failed,
                                   SummarizedCell good)
{
    CaseCounts now = counted_in(cell, step), broken = counted_in(failed, step),
               before = counted_in(good, step);
    if (broken.passed + broken.failed + before.passed == 0)
        return TRUE; /* no runner counts them, so the step is all that is known */
    return now.passed >= MAX(broken.passed + broken.failed, before.passed) &&
           now.skipped <= MAX(broken.skipped, before.skipped);
}

/* What became of the named tests that had the failure. */
typedef struct {
    gboolean any_not_passed, any_passed;
    gboolean own_test_passed; /* the failure's test itself, and not only the program that it is in */
} NamedResults;

static NamedResults look_up_tests(SummarizedCell cell, const FailureKey *failure_key, GHashTable *names)
{
    const char *step = step_of(failure_key);
    NamedResults named = {.own_test_passed = test_passed(cell, step, failure_key->test)};
    if (!names)
        return named;
    GHashTableIter tests;
    g_hash_table_iter_init(&tests, names);
    for (gpointer test; g_hash_table_iter_next(&tests, &test, NULL);) {
        gboolean passed = test_passed(cell, step, test);
        named.any_not_passed |= name_table_has(results_of(cell)->not_passed, test);
        named.any_passed |= passed;
        named.own_test_passed |= passed && (!failure_key->test || test_names_match(failure_key->test, test));
    }
    return named;
}

FailureStatus failure_status_after_failure(SummarizedCell cell, const FailureKey *failure_key,
                                           SummarizedCell failed, SummarizedCell good)
{
    FailureStatus status = result_summary_status(cell.summary, cell.index, failure_key);
    if (status != FAILURE_ABSENT && status != FAILURE_UNDECIDED)
        return status;
    if (cell.index < 0 || !result_summary_has_verdict(cell.summary, cell.index) ||
        name_table_has(results_of(cell)->signatures, failure_key->signature) ||
        name_table_has(results_of(cell)->not_passed, failure_key->test))
        return FAILURE_UNDECIDED;
    GHashTable *names = g_hash_table_lookup(results_of(failed)->failed_tests, failure_key->signature);
    if (!names && !failure_key->test)
        return status;

    const char *step = step_of(failure_key);
    NamedResults named = look_up_tests(cell, failure_key, names);
    if (named.any_not_passed)
        return FAILURE_UNDECIDED;
    if (named.own_test_passed)
        return FAILURE_ABSENT;
    if (!step_passed(cell, step))
        return FAILURE_UNDECIDED;
    gboolean is_gone = names && !named.any_passed && coverage_of(cell, step) == COVERAGE_LISTED;
    return !is_gone && ran_no_fewer_tests(cell, step, failed, good) ? FAILURE_ABSENT : FAILURE_TESTS_REMOVED;
}
