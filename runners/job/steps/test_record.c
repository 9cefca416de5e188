#include "runners/job/steps/test_record.h"

#include "matrix/model/each.h"
#include "runners/report/junit.h"

#define MAX_EARLIER_FAILURES 20

struct TestRecord {
    const CellAttempt *attempt;
    Step *step;
    const char *card;
    GHashTable *tests; /* the step's TestResults by name, except `whole` */
    TestResult *whole; /* the result that represents the step itself, or NULL */
};

TestRecord *test_record_new(const CellAttempt *attempt, const char *card)
{
    TestRecord *record = g_new(TestRecord, 1);
    *record =
        (TestRecord){attempt, step_latest(attempt), card, g_hash_table_new(g_str_hash, g_str_equal), NULL};
    return record;
}

void test_record_free(TestRecord *record)
{
    g_hash_table_unref(record->tests);
    g_free(record);
}

/* A log leaves out the module or program that a report puts first, and Catch2's report adds "/section". */
static gboolean names_test(const char *logged, const char *reported)
{
    for (const char *at = reported; logged && *logged && (at = strstr(at, logged)); at++) {
        char next = at[strlen(logged)];
        if ((at == reported || at[-1] == '.') && (!next || (next == '/' && at != reported)))
            return TRUE;
    }
    return FALSE;
}

static gboolean is_signed_by_test(Category category)
{
    return category_is_assertion(category) || category == CATEGORY_TIMEOUT;
}

/* Triages the test's output from the report. Returns the first failure, or NULL. */
static Failure *triage_case(const TestRecord *record, const JunitCase *test)
{
    const CellEnv *env = record->attempt->env;
    g_autoptr(Triage) triage = triage_new(env->recipe->triage, env->axes, 1);
    /* Add the heading that CTest's log would have, so that a program's output gives the same signature as in
     * that log. */
    g_autofree char *heading = test->is_program
                                   ? g_strdup_printf("1/1 Test #1: %s ...***Failed 0 sec", test->name)
                                   : g_strdup(test->message ? test->message : "");
    g_autofree char *output = g_strconcat(heading, "\n", test->detail, NULL);
    triage_feed(triage, output, strlen(output));
    g_autoptr(GPtrArray) failures = triage_finish(triage, FALSE);
    const Failure *first = failures->len ? failures->pdata[0] : NULL;
    return first && !(test->is_program && first->line == 1) ? g_ptr_array_steal_index(failures, 0) : NULL;
}

static Failure *find_logged(const Outcome *outcome, const JunitCase *test, const Failure *own)
{
    EACH (Failure, failure, outcome->failures)
        if (g_strcmp0(failure->test, test->name) == 0)
            return failure;
    EACH (Failure, failure, outcome->failures)
        if (names_test(failure->test, test->name))
            return failure;
    /* The program that the report calls a test may have test cases of its own, or the log may name none. */
    EACH (Failure, failure, outcome->failures)
        if (own && g_str_equal(own->signature, failure->signature) && !g_strcmp0(own->test, failure->test))
            return failure;
    return NULL;
}

/* Takes ownership of `own`, which may be NULL, and writes a line for the failure in the log. */
static Failure *failure_from_report(const TestRecord *record, const char *name, const char *message,
                                    Failure *own)
{
    const char *said = own ? own->text : message;
    g_autofree char *note =
        g_strdelimit(g_strconcat("test ", name, " failed", said ? ": " : NULL, said, NULL), "\r\n", ' ');
    Failure *failure = own ? own : triage_runner_failure(CATEGORY_TEST_FAILURE, name, NULL, "", 0);
    if (failure->category == CATEGORY_UNKNOWN)
        failure->category = CATEGORY_TEST_FAILURE;
    if (!failure->test && is_signed_by_test(failure->category)) {
        g_free(failure->signature);
        failure->signature = triage_test_signature(failure->category, name);
    }
    if (!failure->test)
        failure->test = g_strdup(name);
    g_free(failure->text);
    failure->text = g_strconcat(LOG_NOTE_PREFIX, note, NULL);
    failure->line = job_log_note(record->attempt->log, "%s", note);
    failure->step = g_strdup(record->step->name);
    return failure;
}

static const Failure *explain_case(const TestRecord *record, const JunitCase *test)
{
    GPtrArray *failures = record->attempt->outcome->failures;
    g_autoptr(Failure) own = triage_case(record, test);
    Failure *logged = find_logged(record->attempt->outcome, test, own);
    /* Without --output-on-failure, CTest's log says no more than that a test failed. */
    gboolean says_more =
        logged && own && logged->category == CATEGORY_TEST_FAILURE &&
        !g_str_equal(own->signature, logged->signature) &&
        (test->is_program ? strstr(logged->text, "***") != NULL
                          : own->category != CATEGORY_TEST_FAILURE && own->category != CATEGORY_UNKNOWN);
    if (logged && !says_more)
        return logged;

    const char *name = logged && logged->test ? logged->test : test->name;
    Failure *failure = failure_from_report(record, name, test->message, g_steal_pointer(&own));
    const Failure *first = failures->len ? failures->pdata[0] : NULL;
    guint position = 0;
    if (logged ? g_ptr_array_find(failures, logged, &position)
               : first && first->category == CATEGORY_UNKNOWN) {
        g_ptr_array_remove_index(failures, position);
        g_ptr_array_insert(failures, (int)position, failure);
    } else {
        g_ptr_array_add(failures, failure);
    }
    return failure;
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

static void add_case(TestRecord *record, const JunitCase *reported)
{
    TestResult *test = g_hash_table_lookup(record->tests, reported->name);
    if (!test) {
        test = add_test(record, reported->name);
        g_hash_table_insert(record->tests, test->name, test);
    }
    for (int i = 0; i < MIN(reported->earlier_failures, MAX_EARLIER_FAILURES); i++)
        add_try(record, test, TEST_FAILED, 0);
    add_try(record, test, reported->state, reported->duration_ms)->message = g_strdup(reported->message);
    if (++record->step->tests[reported->state] <= TRIAGE_MAX_FAILURES && reported->state == TEST_FAILED &&
        record->step->state == STEP_FAILED)
        attach_failure(test, explain_case(record, reported));
}

/* If several cases share a name, only the worst is kept. They are not retries of one test. */
static void add_cases(TestRecord *record, const GPtrArray *cases)
{
    static const int WEIGHT[] = {[TEST_SKIPPED] = 0, [TEST_PASSED] = 1, [TEST_FAILED] = 2};
    g_autoptr(GHashTable) worst = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (JunitCase, test, cases) {
        const JunitCase *other = g_hash_table_lookup(worst, test->name);
        if (!other || WEIGHT[test->state] > WEIGHT[other->state])
            g_hash_table_insert(worst, test->name, test);
    }
    EACH (const JunitCase, test, cases)
        if (g_hash_table_lookup(worst, test->name) == test)
            add_case(record, test);
}

void test_record_add_run(TestRecord *record, const GPtrArray *cases, gint64 duration_ms)
{
    Step *step = record->step;
    memset(step->tests, 0, sizeof step->tests);
    if (cases)
        add_cases(record, cases);

    /* The step itself is recorded as a test if no reported test explains its result: it has no reports, or it
     * failed outside them. */
    gboolean failed = step->state == STEP_FAILED;
    gboolean told = failed ? step->tests[TEST_FAILED] > 0 : step->tests[TEST_PASSED] > 0;
    if (step->state == STEP_STOPPED || (told && !record->whole))
        return;
    if (!record->whole)
        record->whole = add_test(record, step->name);
    add_try(record, record->whole, failed ? TEST_FAILED : TEST_PASSED, duration_ms);
    if (failed)
        attach_failure(record->whole, record->attempt->outcome->failures->pdata[0]);
}
