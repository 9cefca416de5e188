/* Reads a test step's output for what its exit status does not tell: the recipe's `pass` and `fail` patterns,
 * a runner that ran nothing, and what compute-sanitizer says. Streams, like the triage. */
#pragma once

#include "matrix/model/failure.h"

/* A line, with `text` NULL if there was none. */
typedef struct {
    char *text;
    gint64 line;
} QuotedLine;

typedef struct {
    gboolean lacks_pass;  /* there is a pass pattern, and no line matched it */
    QuotedLine fail;      /* the first line that matched the fail pattern */
    const char *too_slow; /* "pass" or "fail", if that pattern had to be given up */
    QuotedLine no_tests;  /* a runner's word that nothing ran, unless another's says that something did */
    QuotedLine sanitizer_broke;
} TestOutputFacts;

typedef struct TestOutputScan TestOutputScan;

/* The patterns may be NULL. The first line fed is numbered `first_line`. */
TestOutputScan *test_output_scan_new(const char *pass, const char *fail, gint64 first_line);
void test_output_scan_free(TestOutputScan *scan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TestOutputScan, test_output_scan_free)

void test_output_scan_feed(TestOutputScan *scan, const char *data, gsize length);
/* Ends the output. The scrutiny owns the result. */
const TestOutputFacts *test_output_scan_finish(TestOutputScan *scan);
/* The Failures in compute-sanitizer's own lines, which the caller owns. In the whole output they can look
 * like the chatter of a test that passed, since the program need not notice. Only once, after
 * test_output_scan_finish. */
GPtrArray *test_output_scan_take_sanitizer_failures(TestOutputScan *scan);
/* For a line on which compute-sanitizer reports an error: "main.cu:7", or NULL. */
const char *test_output_scan_find_location(const TestOutputScan *scan, gint64 line);
