#include "runners/job/test_step.h"

#include "matrix/model/each.h"
#include "runners/job/test_record.h"
#include "runners/job/workspace.h"
#include "runners/report/reports.h"
#include "runners/system/proxy_variables.h"

/* One run of the step's script. */
typedef struct {
    const Attempt *attempt;
    const TestStep *terms;
    StepRun run;
    const Observations *seen;
    GPtrArray *cases; /* JunitCase; NULL if the reports cannot be read */
    GError *report_error;
} Round;

static void round_clear(Round *round)
{
    step_run_clear(&round->run);
    g_clear_pointer(&round->cases, g_ptr_array_unref);
    g_clear_error(&round->report_error);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Round, round_clear)

static guint count_cases(const Round *round, TestState state)
{
    guint count = 0;
    for (guint i = 0; round->cases && i < round->cases->len; i++)
        count += ((const JunitCase *)round->cases->pdata[i])->state == state;
    return count;
}

G_GNUC_PRINTF(2, 3) static gboolean give_up(const Round *round, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *reason = g_strdup_printf("step %s: %s", step_latest(round->attempt)->name, cause);
    step_latest(round->attempt)->state = STEP_STOPPED;
    return step_give_up(round->attempt, reason);
}

/* The script exited with 0, but failed all the same. `evidence` is the line that shows it, or NULL. */
static gboolean overrule(const Round *round, const char *why, const Quote *evidence)
{
    const Attempt *attempt = round->attempt;
    Step *step = step_latest(attempt);
    g_autofree char *message = g_strdup_printf("step %s exited with status 0, but %s", step->name, why);
    step_take_failures(attempt, &round->run, FALSE);
    if (attempt->outcome->failures->len > 0 || count_cases(round, TEST_FAILED) > 0) {
        job_log_note(attempt->log, "%s", message);
        step->state = STEP_FAILED;
        outcome_conclude(attempt->outcome, CELL_FAILED, "%s", message);
        return FALSE;
    }
    step_fail(attempt, &(Witness){CATEGORY_TEST_FAILURE, why, NULL, message, NULL});
    Failure *failure = attempt->outcome->failures->pdata[0];
    if (evidence) {
        g_free(failure->text);
        failure->text = g_strdup(evidence->text);
        failure->line = job_log_locate(attempt->log, evidence->line);
    }
    return FALSE;
}

static gboolean confirm_pass(const Round *round)
{
    const Observations *seen = round->seen;
    guint skipped = count_cases(round, TEST_SKIPPED);
    if (count_cases(round, TEST_FAILED) > 0)
        return overrule(round, "its report lists failed tests", NULL);
    if (seen->fail.text)
        return overrule(round, "a line matches its `fail` pattern", &seen->fail);
    if (seen->too_slow)
        return give_up(round, "its `%s` pattern takes too long to match; simplify it", seen->too_slow);
    if (seen->lacks_pass)
        return overrule(round, "no line matches its `pass` pattern", NULL);
    if (round->report_error)
        return give_up(round, "%s", round->report_error->message);
    if (*round->terms->reports && count_cases(round, TEST_PASSED) == 0)
        return skipped ? give_up(round, "no test ran: its reports list only skipped ones (%u)", skipped)
                       : give_up(round, "no test ran: its reports list none");
    if (!*round->terms->reports && seen->no_tests.text)
        return give_up(round, "no test ran: %s", seen->no_tests.text);
    return TRUE;
}

/* A failure of the machine's is none of the project's, even where only a report tells of it. */
static void excuse(const Round *round, gboolean on_card)
{
    const Outcome *outcome = round->attempt->outcome;
    const Failure *cause = outcome->state == CELL_FAILED ? outcome->failures->pdata[0] : NULL;
    if (cause && round->terms->sanitizer && round->seen->sanitizer_broke.text)
        give_up(round, "compute-sanitizer does not work here; try a newer one: %s",
                round->seen->sanitizer_broke.text);
    else if (cause && cause->category == CATEGORY_INFRASTRUCTURE)
        give_up(round, "the machine let it down: %s", cause->text);
    else if (cause && on_card && cause->category == CATEGORY_DRIVER_MISMATCH &&
             !g_regex_match_simple("stub", cause->text, G_REGEX_CASELESS, 0))
        give_up(round, "the machine's driver cannot run this: %s", cause->text);
}

static void add_sanitizer_failure(const Attempt *attempt, Scrutiny *scrutiny)
{
    GPtrArray *failures = attempt->outcome->failures;
    EACH (const Failure, failure, failures)
        if (failure->category == CATEGORY_GPU_MEMORY_ERROR)
            return;
    g_autoptr(GPtrArray) found = scrutiny_take_sanitizer_failures(scrutiny);
    if (found->len == 0 || ((const Failure *)found->pdata[0])->category != CATEGORY_GPU_MEMORY_ERROR)
        return;
    if (failures->len > 0 && ((const Failure *)failures->pdata[0])->category == CATEGORY_UNKNOWN)
        g_ptr_array_remove_index(failures, 0);
    Failure *failure = g_ptr_array_steal_index(found, 0);
    failure->step = g_strdup(step_latest(attempt)->name);
    failure->line = job_log_locate(attempt->log, failure->line);
    g_ptr_array_insert(failures, 0, failure);
}

/* The source line comes after the line that the triage quotes. */
static void point_at_sources(const Attempt *attempt, const Scrutiny *scrutiny)
{
    EACH (Failure, failure, attempt->outcome->failures) {
        const char *place = scrutiny_find_place(scrutiny, failure->line);
        if (!place || failure->category != CATEGORY_GPU_MEMORY_ERROR)
            continue;
        g_autofree char *valid = g_utf8_make_valid(place, -1);
        g_free(failure->hint);
        failure->hint = g_strdup_printf("compute-sanitizer caught it at %s", valid);
    }
}

/* Returns whether another round could end otherwise. */
static gboolean play_round(const Attempt *attempt, const TestStep *terms, TestRecord *record,
                           gboolean on_card)
{
    const Stage *stage = attempt->stage;
    g_autofree char *checkout = g_build_filename(stage->workspace, WORKSPACE_SOURCE, NULL);
    g_auto(GStrv) masked = proxy_variables_secrets(stage->job->secrets);
    g_autoptr(Reports) reports =
        reports_expect(checkout, stage->job->source->subdirectory, terms->reports, masked);
    g_autoptr(Scrutiny) scrutiny = scrutiny_new(terms->pass, terms->fail, job_log_line(attempt->log));
    g_auto(Round) round = {.attempt = attempt, .terms = terms};
    if (!step_execute(attempt, terms->run, scrutiny, &round.run))
        return FALSE;
    round.seen = scrutiny_finish(scrutiny);
    round.cases = reports_read(reports, &round.report_error);

    if (step_judge(attempt, &round.run))
        confirm_pass(&round);
    else if (round.report_error && attempt->outcome->state == CELL_FAILED)
        job_log_note(attempt->log, "its reports are left out: %s", round.report_error->message);
    if (attempt->outcome->state == CELL_FAILED && round.run.ending.kind == ENDING_EXITED)
        add_sanitizer_failure(attempt, scrutiny);
    point_at_sources(attempt, scrutiny);
    test_record_add_round(record, round.cases, round.run.duration_ms);
    excuse(&round, on_card);
    return step_latest(attempt)->state == STEP_FAILED && round.run.ending.kind == ENDING_EXITED;
}

gboolean test_step_run(const Attempt *attempt, const char *name, const TestStep *terms, const char *card)
{
    Step *step = step_begin(attempt, name);
    g_autoptr(TestRecord) record = test_record_new(attempt, card);
    while (play_round(attempt, terms, record, card != NULL) && step->retries < terms->retries) {
        job_log_note(attempt->log, "step %s, retry %d of %d", name, ++step->retries, terms->retries);
        step->state = STEP_STOPPED;
        attempt->outcome->state = CELL_ERROR;
        g_clear_pointer(&attempt->outcome->reason, g_free);
        g_ptr_array_set_size(attempt->outcome->failures, 0);
    }
    return step->state == STEP_PASSED;
}
