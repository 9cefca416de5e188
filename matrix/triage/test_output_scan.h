/* Scans a test step's output for what the exit status does not tell: matches of the recipe's `pass` and
 * `fail` patterns, what test runners say, and compute-sanitizer's reports. Like triage, it reads
 * a stream. */
#pragma once

#include "matrix/triage/runner_output.h"

typedef struct {
    gboolean lacks_pass;  /* there is a pass pattern, and no line matched it */
    QuotedLine fail;      /* the first line that matched the fail pattern */
    const char *too_slow; /* "pass" or "fail", if that pattern hit the backtracking limit */
    const RunnerResults *runners;
    QuotedLine sanitizer_broke;
} TestOutputFacts;

typedef struct TestOutputScan TestOutputScan;

/* The patterns and the rules may be NULL, and the rules must outlive the scan. The first line fed is numbered
 * `first_line`. */
TestOutputScan *test_output_scan_new(const char *pass, const char *fail, const TriageRules *rules,
                                     gint64 first_line);
void test_output_scan_free(TestOutputScan *scan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TestOutputScan, test_output_scan_free)

void test_output_scan_feed(TestOutputScan *scan, const char *data, gsize length);
/* Ends the output, unless it has ended. The scan owns the result. */
const TestOutputFacts *test_output_scan_finish(TestOutputScan *scan);
/* Returns the Failures in compute-sanitizer's own lines, which the caller owns. These lines are triaged
 * separately: the program need not notice the error, so in the whole output they can look like the output
 * of a test that passed. Call this only once, after test_output_scan_finish. */
GPtrArray *test_output_scan_take_sanitizer_failures(TestOutputScan *scan);
/* Returns the source location, such as "main.cu:7", of the error that compute-sanitizer reports on that
 * log line; or NULL. */
const char *test_output_scan_find_location(const TestOutputScan *scan, gint64 line);
