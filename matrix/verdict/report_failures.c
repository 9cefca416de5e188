#include "matrix/verdict/report_failures.h"

#include "matrix/model/each.h"
#include "matrix/triage/triage.h"

/* A log leaves out the module or program that a report puts first, and Catch2's report adds "/section". */
gboolean test_names_match(const char *logged, const char *reported)
{
    for (const char *at = reported; logged && *logged && (at = strstr(at, logged)); at++) {
        char next = at[strlen(logged)];
        if ((at == reported || at[-1] == '.') && (!next || (next == '/' && at != reported)))
            return TRUE;
    }
    return FALSE;
}

/* Here and below, `own` is the failure in the test's own detail, or NULL. */
static Failure *find_logged(const GPtrArray *failures, const FailedCase *test, const Failure *own)
{
    EACH (Failure, failure, failures)
        if (g_strcmp0(failure->test, test->name) == 0)
            return failure;
    EACH (Failure, failure, failures)
        if (test_names_match(failure->test, test->name))
            return failure;
    /* The program that the report calls a test may have test cases of its own, or the log may name none. */
    EACH (Failure, failure, failures)
        if (own && g_str_equal(own->signature, failure->signature) && !g_strcmp0(own->test, failure->test))
            return failure;
    return NULL;
}

/* For example, without --output-on-failure, CTest's log says only that a test failed. */
static gboolean report_says_more(const FailedCase *test, const Failure *own, const Failure *logged)
{
    if (!own || logged->category != CATEGORY_TEST_FAILURE || g_str_equal(own->signature, logged->signature))
        return FALSE;
    if (test->is_program)
        return logged->symptoms[SYMPTOM_BARE_RESULT];
    return own->category != CATEGORY_TEST_FAILURE && own->category != CATEGORY_UNKNOWN;
}

static Failure *failure_from_report(const VerdictDraft *draft, const char *name, const char *message,
                                    const Failure *own)
{
    const char *said = own ? own->text : message;
    g_autofree char *note =
        g_strdelimit(g_strconcat("test ", name, " failed", said ? ": " : NULL, said, NULL), "\r\n", ' ');
    Failure *failure =
        own ? failure_copy(own) : triage_runner_failure(CATEGORY_TEST_FAILURE, name, NULL, "", 0);
    if (failure->category == CATEGORY_UNKNOWN)
        failure->category = CATEGORY_TEST_FAILURE;
    if (!failure->test &&
        (category_is_assertion(failure->category) || failure->category == CATEGORY_TIMEOUT)) {
        g_free(failure->signature);
        failure->signature = triage_test_signature(failure->category, name);
    }
    if (!failure->test)
        failure->test = g_strdup(name);
    g_free(failure->text);
    failure->text = g_strconcat(LOG_NOTE_PREFIX, note, NULL);
    failure->line = draft_add_note(draft, "%s", note);
    failure->step = g_strdup(draft->observed->step);
    failure->origin = ORIGIN_REPORT;
    return failure;
}

static const Failure *explain_case(const VerdictDraft *draft, const FailedCase *test, const Failure *own)
{
    GPtrArray *failures = draft->verdict->failures;
    const Failure *logged = find_logged(failures, test, own);
    if (logged && !report_says_more(test, own, logged))
        return logged;

    const char *name = logged && logged->test ? logged->test : test->name;
    Failure *failure = failure_from_report(draft, name, test->message, own);
    const Failure *cause = draft_root_cause(draft);
    const Failure *replaced = logged ? logged : cause && cause->category == CATEGORY_UNKNOWN ? cause : NULL;
    guint position = failures->len;
    if (replaced && g_ptr_array_find(failures, replaced, &position))
        g_ptr_array_remove_index(failures, position);
    g_ptr_array_insert(failures, (int)position, failure);
    return failure;
}

void report_failures_add(const VerdictDraft *draft)
{
    const GPtrArray *cases = draft->observed->reports.failed_cases;
    for (guint i = 0; i < cases->len; i++) {
        const Failure *failure =
            explain_case(draft, cases->pdata[i], draft->findings->case_failures->pdata[i]);
        g_ptr_array_add(draft->verdict->case_failures, failure_copy(failure));
    }
}
