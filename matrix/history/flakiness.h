/* Decides when a test is flaky across builds: it had another result with the same inputs. */
#pragma once

#include "matrix/model/cell_inputs.h"
#include "matrix/model/outcome.h"

/* A hash of all that should decide a test's result. It covers the toolchain, the driver and the card's model,
 * so that a test that one of them breaks does not count as flaky. `cards` are UsedCards, or NULL for a test
 * that needs no card. The hash is stored with each run. The caller frees it. */
char *flakiness_hash_inputs(const CellInputs *inputs, const GPtrArray *cards);

/* Picks among the other runs of a test that had the same inputs. */
typedef struct {
    TestState state;       /* the runs that ended in this state */
    gboolean or_any_flaky; /* and also the flaky runs, unless they were skipped */
} TestRunMatch;

/* The runs that contradict a run that ended in `state`. If there are any, they and the new run are all flaky.
 * Returns FALSE if no run can contradict it. */
gboolean flakiness_contradicting_runs(TestState state, TestRunMatch *match);

/* What a test's latest runs in other cells say. */
typedef struct {
    gboolean was_flaky; /* with any inputs */
    gboolean failed_with_same_inputs;
} EarlierRuns;

/* The `unconfirmed` of a test whose last try failed. */
gboolean flakiness_needs_confirmation(const TestResult *test, EarlierRuns earlier);
/* Whether only unconfirmed and flaky tests gave this failure, and at least one is unconfirmed. */
gboolean flakiness_is_unconfirmed(const Outcome *outcome, const Failure *failure);

/* A stored cell lists at most this many tests. The history has all tests. */
#define TESTS_LISTED 1000

/* Cuts a list of TestResults to `limit`. The failed and the flaky tests are the last to go. */
void flakiness_keep_notable_tests(GPtrArray *tests, guint limit);
