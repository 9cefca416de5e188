#include "runners/job/steps/test_record.h"

#include "matrix/model/each.h"
#include "matrix/verdict/report_failures.h"
#include "runners/report/junit.h"

#define MAX_EARLIER_FAILURES 20

struct TestRecord {
    const CellAttempt *attempt;
    Step *step;
    const char *card;
    GHashTable *tests;  /* the step's TestResults by name, except `whole` */
    TestResult *whole;  /* the result that represents the step itself, or NULL */
    guint failed_cases; /* how many of the verdict's `case_failures` the latest run has used */
};

TestRecord *test_record_new(const CellAttempt *attempt, const char *card)
{
    TestRecord *record = g_new(TestRecord, 1);
    *record =
        (TestRecord){attempt, step_latest(attempt), card, g_hash_table_new(g_str_hash, g_str_equal), NULL, 0};
    return record;
}

void test_record_free(TestRecord *record)
{
    g_hash_table_unref(record->tests);
    g_free(record);
}

static TestResult *add_test(const TestRecord *record, const char *name)
{
    TestResult *test = test_result_new(record->step->name, name);
    g_ptr_array_add(record->attempt->outcome->tests, test);
    return test;
}

static TestTry *add_try(const TestRecord *record, TestResult *test, TestState state, gint64 duration_ms)
{
    TestTry *try = test_result_add_try(test, state, duration_ms);
    try->card = g_strdup(record->card);
    return try;
}

static void attach_failure(TestResult *test, const Failure *failure)
{
    TestTry *try = test_result_last_try(test);
    if (!try->message || failure->category != CATEGORY_TEST_FAILURE) {
        g_free(try->message);
        try->message = g_strdup(failure->text);
    }
    try->has_tolerance = failure->has_tolerance;
    try->observed = failure->observed;
    try->limit = failure->limit;
    g_free(test->signature);
    test->signature = g_strdup(failure->signature);
}

static const Failure *find_failure(TestRecord *record, const JunitCase *failed, const StepVerdict *verdict)
{
    /* The verdict has the failures of the first reported cases, in this order. */
    if (!failed->only_in_output)
        return record->failed_cases < verdict->case_failures->len
                   ? verdict->case_failures->pdata[record->failed_cases++]
                   : NULL;
    EACH (const Failure, failure, verdict->failures)
        if (test_names_match(failure->test, failed->name))
            return failure;
    return NULL;
}

static void add_case(TestRecord *record, const JunitCase *reported, const StepVerdict *verdict)
{
    TestResult *test = g_hash_table_lookup(record->tests, reported->name);
    if (!test) {
        test = add_test(record, reported->name);
        g_hash_table_insert(record->tests, test->name, test);
    }
    for (int i = 0; i < MIN(reported->earlier_failures, MAX_EARLIER_FAILURES); i++)
        add_try(record, test, TEST_FAILED, 0);
    add_try(record, test, reported->state, reported->duration_ms)->message = g_strdup(reported->message);
    const Failure *failure = reported->state == TEST_FAILED ? find_failure(record, reported, verdict) : NULL;
    if (failure)
        attach_failure(test, failure);
}

/* If several cases share a name, only the worst is kept. They are not retries of one test. */
static void add_cases(TestRecord *record, const TestRunResults *results, const StepVerdict *verdict)
{
    static const int WEIGHT[] = {[TEST_SKIPPED] = 0, [TEST_PASSED] = 1, [TEST_FAILED] = 2};
    g_autoptr(GHashTable) worst = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (JunitCase, test, results->cases) {
        if (test->only_in_output && g_str_equal(test->name, record->step->name))
            continue; /* the history has one test of each name, and the step's own result covers this one */
        const JunitCase *other = g_hash_table_lookup(worst, test->name);
        if (!other || WEIGHT[test->state] > WEIGHT[other->state])
            g_hash_table_insert(worst, test->name, test);
    }
    EACH (const JunitCase, test, results->cases) {
        if (g_hash_table_lookup(worst, test->name) != test)
            continue;
        add_case(record, test, verdict);
        record->step->tests[test->state] += results->has_reports;
    }
}

static gboolean names_a_retried_case(const TestRunResults *results)
{
    EACH (const JunitCase, test, results->cases)
        if (test->earlier_failures > 0)
            return TRUE;
    return FALSE;
}

void test_record_add_run(TestRecord *record, const TestRunResults *results, const StepVerdict *verdict,
                         gint64 duration_ms)
{
    Step *step = record->step;
    memset(step->tests, 0, sizeof step->tests);
    step->counted = results->counted;
    record->failed_cases = 0;

    /* The step itself is recorded as a test if no reported test explains its result: it has no reports, or it
     * failed outside them, or a runner retried a case that it does not name. */
    gboolean failed = verdict->tests_state == STEP_FAILED, stopped = verdict->tests_state == STEP_STOPPED;
    gboolean unnamed_retry = !failed && results->retried && !names_a_retried_case(results);
    if (!results->has_reports && !stopped && !record->whole)
        record->whole = add_test(record, step->name);
    add_cases(record, results, verdict);
    gboolean told = failed ? step->tests[TEST_FAILED] > 0 : step->tests[TEST_PASSED] > 0 && !unnamed_retry;
    if (stopped || (told && !record->whole))
        return;
    if (!record->whole)
        record->whole = add_test(record, step->name);
    if (unnamed_retry)
        add_try(record, record->whole, TEST_FAILED, 0);
    add_try(record, record->whole, failed ? TEST_FAILED : TEST_PASSED, duration_ms);
    if (failed)
        attach_failure(record->whole, verdict->failures->pdata[0]);
}
