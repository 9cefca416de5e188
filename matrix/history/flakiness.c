#include "matrix/history/flakiness.h"

#include "matrix/model/each.h"

#define INPUTS_HASH_LENGTH 24

char *flakiness_hash_inputs(const CellInputs *inputs, const GPtrArray *cards)
{
    g_autofree char *hash = cell_inputs_hash(inputs, cards);
    return g_strndup(hash, INPUTS_HASH_LENGTH);
}

gboolean flakiness_contradicting_runs(TestState state, TestRunMatch *match)
{
    /* A flaky run that ended in a failure has also passed, in another try or another build. */
    *match = state == TEST_FAILED ? (TestRunMatch){TEST_PASSED, TRUE} : (TestRunMatch){TEST_FAILED, FALSE};
    return state != TEST_SKIPPED;
}

gboolean flakiness_needs_confirmation(const TestResult *test, EarlierRuns earlier)
{
    return earlier.was_flaky && !test->flaky && !earlier.failed_with_same_inputs && test->tries->len == 1;
}

gboolean flakiness_is_unconfirmed(const Outcome *outcome, const Failure *failure)
{
    gboolean unconfirmed = FALSE;
    EACH (const TestResult, test, outcome->tests) {
        if (!test->signature || g_strcmp0(test->signature, failure->signature) != 0)
            continue;
        if (!test->unconfirmed && !test->flaky)
            return FALSE;
        unconfirmed |= test->unconfirmed;
    }
    return unconfirmed;
}

static gboolean is_notable(const TestResult *test)
{
    return test->flaky || test_result_last_try(test)->state == TEST_FAILED;
}

static int compare_notable_first(gconstpointer first, gconstpointer second)
{
    return is_notable(*(TestResult *const *)second) - is_notable(*(TestResult *const *)first);
}

void flakiness_keep_notable_tests(GPtrArray *tests, guint limit)
{
    if (tests->len <= limit)
        return;
    g_ptr_array_sort(tests, compare_notable_first);
    g_ptr_array_set_size(tests, (int)limit);
}
