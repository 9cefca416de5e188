/* Stores the tests that a project has run, each known by its step and name. */
#pragma once

#include "daemon/store/projects.h"
#include "daemon/store/test_history.h"

typedef struct {
    gint64 id;
    char *step;
    char *name;
    TestTotals totals;
} TestStatistics;

/* Returns the test's id. */
gint64 tests_find_or_insert(Transaction *transaction, gint64 project, const char *step, const char *name);

/* A member that is NULL or 0 does not filter. */
typedef struct {
    const char *name; /* a part of the test's name */
    gboolean flaky;   /* only tests that were ever flaky */
    gint64 cell;      /* only tests that ran in this cell */
} TestFilter;

/* Returns a list of TestStatistics. */
GPtrArray *store_list_tests(Store *store, const Project *project, const TestFilter *filter, const Page *page,
                            GError **error);
