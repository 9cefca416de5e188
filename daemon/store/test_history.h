/* Stores each test's history, and finds flaky tests. */
#pragma once

#include "daemon/store/store.h"
#include "matrix/model/outcome.h"

/* A test's statistics cover this many of its latest runs. */
#define TESTS_WINDOW 1000
/* A stored cell lists at most this many tests, with the failed and flaky ones first. The history has all
 * tests. */
#define TESTS_LISTED 1000

/* If the cell passed or failed, adds its tests to the history. A test is marked as flaky, in the history and
 * in the outcome, if it had a different result in another build of the same inputs. Then cuts the outcome's
 * list to TESTS_LISTED. */
gboolean store_record_tests(Store *store, gint64 cell, Outcome *outcome, const json_t *manifest,
                            GError **error);

/* A member that is NULL or 0 does not filter. */
typedef struct {
    const char *name; /* a part of the test's name */
    gboolean flaky;   /* only tests that were ever flaky */
    gint64 cell;      /* only tests that ran in this cell */
} TestFilter;

/* Both give json_t items, as the API shows them. */
GPtrArray *store_list_tests(Store *store, gint64 project, const TestFilter *filter, const Page *page,
                            GError **error);
GPtrArray *store_list_test_runs(Store *store, gint64 project, gint64 test, const Page *page, GError **error);
