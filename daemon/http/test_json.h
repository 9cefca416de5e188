/* A test's statistics and its runs, as the API shows them. */
#pragma once

#include "daemon/store/tests.h"

json_t *test_statistics_to_json(const TestStatistics *test);
json_t *test_run_to_json(const TestRun *run);
