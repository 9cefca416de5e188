/* Reads the runs of tests, from the newest back. */
#pragma once

#include "daemon/store/test_runs.h"
#include "matrix/history/latest_result.h"
#include "matrix/model/axes.h"

/* A test's statistics cover this many of its latest runs. */
#define TESTS_WINDOW 1000

/* What a test's latest runs come to. */
typedef struct {
    LatestResult latest;
    gint64 runs; /* not counting those that were skipped */
    gint64 failed, flaky;
    gint64 total_ms; /* of `runs` */
} TestTotals;

/* These two fill the position of each test of the set, in an array that starts as zeroes. The second passes
 * over the key's own cell. `default_branch` is a name, or NULL. */
void test_history_sum_up(Transaction *transaction, const TestSet *set, const char *default_branch,
                         TestTotals totals[TESTS_PER_BLOCK]);
void test_history_find_earlier(Transaction *transaction, const TestRunKey *key, const TestSet *set,
                               EarlierRuns earlier[TESTS_PER_BLOCK]);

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
