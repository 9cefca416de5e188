/* Saves and removes test runs. A run is one test in one cell, with all its tries. */
#pragma once

#include "daemon/store/test_block.h"
#include "daemon/store/transaction.h"
#include "matrix/history/flakiness.h"

typedef struct {
    gint64 cell;
    const char *inputs; /* from flakiness_hash_inputs */
} TestRunKey;

typedef struct {
    const char *tries; /* from test_runs_encode_tries */
    gint64 duration_ms;
    TestState state;
    gboolean flaky;
} NewTestRun;

/* Returns NULL if the run's state and duration say all. The caller frees the text. */
char *test_runs_encode_tries(const TestResult *test);
/* `runs` has a run at the position of each test of the set. */
void test_runs_save(Transaction *transaction, const TestRunKey *key, const TestSet *set,
                    const NewTestRun runs[TESTS_PER_BLOCK]);
/* Marks the matching runs in other cells with the same inputs as flaky. Returns the tests that had any. */
guint64 test_runs_mark_flaky(Transaction *transaction, const TestRunKey *key, const TestSet *set,
                             const TestRunMatch *match);

/* Removes the cell's runs, in short transactions. With `forget_tests`, it also removes each test whose only
 * run that was. */
gboolean store_delete_test_runs(Store *store, gint64 cell, gboolean forget_tests, GError **error);
