/* Defines the result of one test in a cell, with every try of that test. */
#pragma once

#include "matrix/model/json_codec.h"

typedef enum {
    TEST_PASSED,
    TEST_FAILED,
    TEST_SKIPPED,
} TestState;

extern const char *const TEST_STATE_NAMES[];

/* How many cases a test runner counted. */
typedef struct {
    gint64 passed, failed, skipped;
} CaseCounts;

void case_counts_add(CaseCounts *sum, const CaseCounts *more);
/* NULL if all the counts are 0. */
json_t *case_counts_to_json(const CaseCounts *counts);
/* `json` may be NULL. */
CaseCounts case_counts_from_json(const json_t *json);

typedef struct {
    TestState state;
    gint64 duration_ms;
    char *card;    /* the card's UUID, or several with commas; NULL if there was no card */
    char *message; /* why it failed or was skipped, or NULL */
    /* For a tolerance failure, where the output gives them. */
    gboolean has_tolerance;
    double observed;
    double limit;
} TestTry;

typedef struct {
    char *step;
    char *name;
    GPtrArray *tries; /* TestTry, in order; the last one counts */
    /* The test has both passed and failed: in these tries, or in another build with the same inputs. */
    gboolean flaky;
    /* It failed, but it has been flaky before, and has not failed a second time with these inputs. */
    gboolean unconfirmed;
    char *signature; /* the signature of its last failed try, or NULL */
} TestResult;

void test_try_free(TestTry *try);

TestResult *test_result_new(const char *step, const char *name);
void test_result_free(TestResult *test);

/* Returns the new try, which the test owns. Sets `flaky` if the tries now include both a pass and a
 * failure. */
TestTry *test_result_add_try(TestResult *test, TestState state, gint64 duration_ms);
/* The test must have at least one try. */
TestTry *test_result_last_try(const TestResult *test);

json_t *test_try_to_json(const TestTry *try);
TestTry *test_try_from_json(const json_t *json);
json_t *test_result_to_json(const TestResult *test);
TestResult *test_result_from_json(const json_t *json);
