/* The tests of a log: which one is speaking, which failed, and the best finding of each. A runner such as
 * CTest starts programs, and a program may run test cases. What a passing test prints is forgotten. */
#pragma once

#include "matrix/triage/finding.h"

typedef struct TrackedTest TrackedTest;
struct TrackedTest {
    char *name;
    char *source; /* the file of a case whose name is unique only there, or NULL */
    gboolean source_is_guessed;
    gboolean has_section;
    gboolean is_program;
    gint64 tag;                /* the number that a runner puts before the program's lines, or -1 */
    TrackedTest *program;      /* of a case, or NULL */
    TrackedTest *running_case; /* of a program, or NULL */
    gboolean failed;
    gboolean has_failed_case;
    Finding *best;
};

typedef struct TestTracker TestTracker;

TestTracker *test_tracker_new(void);
void test_tracker_free(TestTracker *tracker);

void test_tracker_start(TestTracker *tracker, const char *name, gboolean is_program, gint64 tag);
/* With no name, it is the running case that passed. */
void test_tracker_pass(TestTracker *tracker, const char *name, gboolean is_program);
/* pytest names a case with its file in its verdict, and without above its section. Both come in the same
 * order, which pairs the cases of one name. These two make that case the running one. */
void test_tracker_enter_by_source(TestTracker *tracker, const char *name, const char *source);
void test_tracker_enter_section(TestTracker *tracker, const char *name);
/* For a running case whose file no verdict has named yet. */
void test_tracker_guess_source(TestTracker *tracker, const char *source);
/* With its module, as a JUnit report has it: tests.test_scan.test_empty. The caller frees it. */
char *tracked_test_full_name(const TrackedTest *test);
/* Makes it the test that is speaking. With no name, it is the running case that failed. */
void test_tracker_fail(TestTracker *tracker, const char *name, gboolean is_program);
/* What follows is no longer the output of the running case, or of the running program. */
void test_tracker_end(TestTracker *tracker, gboolean is_program);
/* Turns to the program with that tag, if there is one. */
void test_tracker_follow_tag(TestTracker *tracker, gint64 tag);
/* The run got past every case that has not failed. Returns FALSE if it is only a program that says so. */
gboolean test_tracker_drop_unfailed(TestTracker *tracker);
/* Forgets the tests that failed from that line on. */
void test_tracker_drop_since(TestTracker *tracker, gint64 line);

/* Gives the finding to the test that is speaking. Returns FALSE if none is. */
gboolean test_tracker_add(TestTracker *tracker, Finding *finding);
/* The Tests that failed, each with a finding. The roster owns them, and the caller frees the list. */
GPtrArray *test_tracker_finish(TestTracker *tracker, gboolean log_failed);
