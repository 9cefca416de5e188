/* Tracks the tests in a log: which test the current output belongs to, which tests failed, and the best
 * finding of each. A test runner such as CTest starts programs, and a program may run test cases. The
 * output of a test that passes is dropped. */
#pragma once

#include "matrix/triage/finding.h"

typedef struct TrackedTest TrackedTest;
struct TrackedTest {
    char *name;
    char *source; /* the case's file, if its name is unique only in that file; or NULL */
    gboolean source_is_guessed;
    gboolean has_section;
    gboolean is_program;
    gint64 tag;                /* the number that a runner puts before the program's lines, or -1 */
    TrackedTest *program;      /* for a case, its program; or NULL */
    TrackedTest *running_case; /* for a program, the case that it is running; or NULL */
    gboolean failed;
    gboolean has_failed_case;
    Finding *best;
};

typedef struct TestTracker TestTracker;

TestTracker *test_tracker_new(void);
void test_tracker_free(TestTracker *tracker);

void test_tracker_start(TestTracker *tracker, const char *name, gboolean is_program, gint64 tag);
/* Records that the test passed. If `name` is NULL, the running case passed. */
void test_tracker_pass(TestTracker *tracker, const char *name, gboolean is_program);
/* pytest names a case with its file in the result line, and without its file above the case's section.
 * Result lines and sections come in the same order, which pairs up cases that share a name. Both functions
 * make the named case the running case. */
void test_tracker_enter_by_source(TestTracker *tracker, const char *name, const char *source);
void test_tracker_enter_section(TestTracker *tracker, const char *name);
/* Sets the running case's file, if no result line has named it yet. */
void test_tracker_guess_source(TestTracker *tracker, const char *source);
/* The test's name with its module, as in a JUnit report: tests.test_scan.test_empty. The caller frees it. */
char *tracked_test_full_name(const TrackedTest *test);
/* Records that the test failed, and makes it the current test. If `name` is NULL, the running case failed. */
void test_tracker_fail(TestTracker *tracker, const char *name, gboolean is_program);
/* What follows is no longer the output of the running case, or of the running program. */
void test_tracker_end(TestTracker *tracker, gboolean is_program);
/* Makes the program with that tag the current program, if there is one. */
void test_tracker_follow_tag(TestTracker *tracker, gint64 tag);
/* Called for a line that says that the run went on: drops the current program's cases that have not
 * failed. Returns FALSE if the line is only the output of a test program or of a failed case. */
gboolean test_tracker_drop_unfailed(TestTracker *tracker);
/* Drops the tests whose finding is on that line or later, and the tests that have no finding. */
void test_tracker_drop_since(TestTracker *tracker, gint64 line);

/* Gives the finding to the current test. Returns FALSE if there is no current test. */
gboolean test_tracker_add(TestTracker *tracker, Finding *finding);
/* Returns the TrackedTests that failed, each with a finding. The tracker owns them, and the caller frees
 * the list. */
GPtrArray *test_tracker_finish(TestTracker *tracker, gboolean log_failed);
