/* Stores test runs. A run is one test in one cell, with all its tries. */
#pragma once

#include "daemon/store/transaction.h"
#include "matrix/history/flakiness.h"
#include "matrix/model/axes.h"

typedef struct {
    gint64 test;
    gint64 cell;
    const char *inputs; /* from flakiness_hash_inputs */
} TestRunKey;

/* Replaces any earlier run of the test in the same cell. */
void test_runs_save(Transaction *transaction, const TestRunKey *key, const TestResult *result);
/* Marks the test's matching runs in other cells with the same inputs as flaky. Returns whether there were
 * any. */
gboolean test_runs_mark_flaky(Transaction *transaction, const TestRunKey *key, const TestRunMatch *match);
/* Looks at the test's latest `window` runs in other cells. */
EarlierRuns test_runs_find_earlier(Transaction *transaction, const TestRunKey *key, int window);

typedef struct {
    gint64 id;
    gint64 build, cell;
    char *commit; /* or NULL */
    Axes *axes;
    gint64 finished_at;
    TestState state;
    gboolean flaky;
    gint64 duration_ms;
    GPtrArray *tries; /* TestTry */
} TestRun;

/* Returns a list of TestRun. Fails as not found unless the test is one of the project's. */
GPtrArray *store_list_test_runs(Store *store, gint64 project, gint64 test, const Page *page, GError **error);
