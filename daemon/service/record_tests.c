#include "daemon/service/record_tests.h"

#include "daemon/store/test_runs.h"
#include "daemon/store/tests.h"
#include "matrix/history/flakiness.h"
#include "matrix/model/each.h"

static gboolean save_runs(Store *store, gint64 project, gint64 cell, Outcome *outcome,
                          const Manifest *manifest, GError **error)
{
    g_autofree char *off_card = flakiness_hash_inputs(&manifest->inputs, NULL);
    g_autofree char *on_card = flakiness_hash_inputs(&manifest->inputs, outcome->cards);
    g_autoptr(Transaction) transaction = transaction_write_progress(store);
    EACH (TestResult, test, outcome->tests) {
        TestRunKey key = {tests_find_or_insert(transaction, project, test->step, test->name), cell,
                          g_str_equal(test->step, STEP_GPU_TEST) ? on_card : off_card};
        TestRunMatch contradicting;
        if (flakiness_contradicting_runs(test_result_last_try(test)->state, &contradicting) &&
            test_runs_mark_flaky(transaction, &key, &contradicting))
            test->flaky = TRUE;
        test->unconfirmed =
            test_result_last_try(test)->state == TEST_FAILED &&
            flakiness_needs_confirmation(test, test_runs_find_earlier(transaction, &key, TESTS_WINDOW));
        test_runs_save(transaction, &key, test);
    }
    return transaction_finish(transaction, error);
}

gboolean record_tests(Store *store, gint64 project, gint64 cell, Outcome *outcome, const Manifest *manifest,
                      GError **error)
{
    gboolean has_verdict = outcome->state == CELL_PASSED || outcome->state == CELL_FAILED;
    gboolean ran_here = !outcome->reused_from.build;
    if (has_verdict && ran_here && manifest && outcome->tests->len > 0 &&
        !save_runs(store, project, cell, outcome, manifest, error))
        return FALSE;
    flakiness_keep_notable_tests(outcome->tests, TESTS_LISTED);
    return TRUE;
}
