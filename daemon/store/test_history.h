/* Each test's history. */
#pragma once

#include "daemon/store/store.h"
#include "matrix/model/outcome.h"

/* A test's figures are over this many of its latest runs. */
#define TESTS_WINDOW 1000
/* A stored cell lists this many: the failed and the flaky first. The history has them all. */
#define TESTS_LISTED 1000

/* Adds the tests of a cell that passed or failed to the history. Marks as flaky, there and in the outcome,
 * those that another build of the same inputs saw end otherwise. Then cuts the outcome's list to its limit.
 */
gboolean store_record_tests(Store *store, gint64 cell, Outcome *outcome, const json_t *manifest,
                            GError **error);

/* NULL or 0 leaves a member out. */
typedef struct {
    const char *name; /* part of it */
    gboolean flaky;   /* only those that ever were */
    gint64 cell;      /* only those that ran there */
} TestFilter;

/* Both give json_t items, as the API shows them. */
GPtrArray *store_list_tests(Store *store, gint64 project, const TestFilter *filter, const Page *page,
                            GError **error);
GPtrArray *store_list_test_runs(Store *store, gint64 project, gint64 test, const Page *page, GError **error);
