#include "runners/job/steps/test_step.h"

#include "matrix/model/each.h"
#include "runners/job/steps/test_record.h"
#include "runners/job/workspace.h"
#include "runners/report/report_files.h"
#include "runners/system/proxy_variables.h"

/* One run of the step's script. */
typedef struct {
    const CellAttempt *attempt;
    const TestStep *spec;
    StepRun run;
    const TestOutputFacts *seen;
    GPtrArray *cases; /* JunitCase; NULL if the reports cannot be read */
    GError *report_error;
} TestRun;

static void test_run_clear(TestRun *test_run)
{
    step_run_clear(&test_run->run);
    g_clear_pointer(&test_run->cases, g_ptr_array_unref);
    g_clear_error(&test_run->report_error);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TestRun, test_run_clear)

static guint count_cases(const TestRun *test_run, TestState state)
{
    guint count = 0;
    for (guint i = 0; test_run->cases && i < test_run->cases->len; i++)
        count += ((const JunitCase *)test_run->cases->pdata[i])->state == state;
    return count;
}

G_GNUC_PRINTF(2, 3) static gboolean end_with_error(const TestRun *test_run, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *reason = g_strdup_printf("step %s: %s", step_latest(test_run->attempt)->name, cause);
    step_latest(test_run->attempt)->state = STEP_STOPPED;
    return step_end_with_error(test_run->attempt, reason);
}

/* The script exited with 0, but failed all the same. `evidence` is the line that shows it, or NULL. */
static gboolean fail_despite_exit_0(const TestRun *test_run, const char *why, const QuotedLine *evidence)
{
    const CellAttempt *attempt = test_run->attempt;
    Step *step = step_latest(attempt);
    g_autofree char *message = g_strdup_printf("step %s exited with status 0, but %s", step->name, why);
    step_take_failures(attempt, &test_run->run, FALSE);
    if (attempt->outcome->failures->len > 0 || count_cases(test_run, TEST_FAILED) > 0) {
        job_log_note(attempt->log, "%s", message);
        step->state = STEP_FAILED;
        outcome_set_state(attempt->outcome, CELL_FAILED, "%s", message);
        return FALSE;
    }
    step_fail(attempt, &(DetectedFailure){CATEGORY_TEST_FAILURE, why, NULL, message, NULL});
    Failure *failure = attempt->outcome->failures->pdata[0];
    if (evidence) {
        g_free(failure->text);
        failure->text = g_strdup(evidence->text);
        failure->line = job_log_locate(attempt->log, evidence->line);
    }
    return FALSE;
}

static gboolean confirm_pass(const TestRun *test_run)
{
    const TestOutputFacts *seen = test_run->seen;
    guint skipped = count_cases(test_run, TEST_SKIPPED);
    if (count_cases(test_run, TEST_FAILED) > 0)
        return fail_despite_exit_0(test_run, "its report lists failed tests", NULL);
    if (seen->fail.text)
        return fail_despite_exit_0(test_run, "a line matches its `fail` pattern", &seen->fail);
    if (seen->too_slow)
        return end_with_error(test_run, "its `%s` pattern takes too long to match; simplify it",
                              seen->too_slow);
    if (seen->lacks_pass)
        return fail_despite_exit_0(test_run, "no line matches its `pass` pattern", NULL);
    if (test_run->report_error)
        return end_with_error(test_run, "%s", test_run->report_error->message);
    if (*test_run->spec->reports && count_cases(test_run, TEST_PASSED) == 0)
        return skipped
                   ? end_with_error(test_run, "no test ran: its reports list only skipped ones (%u)", skipped)
                   : end_with_error(test_run, "no test ran: its reports list none");
    if (!*test_run->spec->reports && seen->no_tests.text)
        return end_with_error(test_run, "no test ran: %s", seen->no_tests.text);
    return TRUE;
}

/* Turns a failure that the machine caused into an error, even if only a report shows the cause. */
static void reclassify_machine_failure(const TestRun *test_run, gboolean on_card)
{
    const Outcome *outcome = test_run->attempt->outcome;
    const Failure *cause = outcome->state == CELL_FAILED ? outcome->failures->pdata[0] : NULL;
    if (cause && test_run->spec->sanitizer && test_run->seen->sanitizer_broke.text)
        end_with_error(test_run, "compute-sanitizer does not work here; try a newer one: %s",
                       test_run->seen->sanitizer_broke.text);
    else if (cause && cause->category == CATEGORY_INFRASTRUCTURE)
        end_with_error(test_run, "the machine let it down: %s", cause->text);
    else if (cause && on_card && cause->category == CATEGORY_DRIVER_MISMATCH &&
             !g_regex_match_simple("stub", cause->text, G_REGEX_CASELESS, 0))
        end_with_error(test_run, "the machine's driver cannot run this: %s", cause->text);
}

static void add_sanitizer_failure(const CellAttempt *attempt, TestOutputScan *output_scan)
{
    GPtrArray *failures = attempt->outcome->failures;
    EACH (const Failure, failure, failures)
        if (failure->category == CATEGORY_GPU_MEMORY_ERROR)
            return;
    g_autoptr(GPtrArray) found = test_output_scan_take_sanitizer_failures(output_scan);
    if (found->len == 0 || ((const Failure *)found->pdata[0])->category != CATEGORY_GPU_MEMORY_ERROR)
        return;
    if (failures->len > 0 && ((const Failure *)failures->pdata[0])->category == CATEGORY_UNKNOWN)
        g_ptr_array_remove_index(failures, 0);
    Failure *failure = g_ptr_array_steal_index(found, 0);
    failure->step = g_strdup(step_latest(attempt)->name);
    failure->line = job_log_locate(attempt->log, failure->line);
    g_ptr_array_insert(failures, 0, failure);
}

/* Adds compute-sanitizer's source location as a hint. The location comes after the line that the triage
 * quotes. */
static void add_source_hints(const CellAttempt *attempt, const TestOutputScan *output_scan)
{
    EACH (Failure, failure, attempt->outcome->failures) {
        const char *location = test_output_scan_find_location(output_scan, failure->line);
        if (!location || failure->category != CATEGORY_GPU_MEMORY_ERROR)
            continue;
        g_autofree char *valid = g_utf8_make_valid(location, -1);
        g_free(failure->hint);
        failure->hint = g_strdup_printf("compute-sanitizer caught it at %s", valid);
    }
}

/* Returns whether a retry could give another result. */
static gboolean run_once(const CellAttempt *attempt, const TestStep *spec, TestRecord *record,
                         gboolean on_card)
{
    const CellEnv *env = attempt->env;
    g_autofree char *checkout = g_build_filename(env->workspace, WORKSPACE_SOURCE, NULL);
    g_auto(GStrv) masked = proxy_variables_secrets(env->job->secrets);
    g_autoptr(ReportFiles) reports =
        report_files_expect(checkout, env->job->source->subdirectory, spec->reports, masked);
    g_autoptr(TestOutputScan) output_scan =
        test_output_scan_new(spec->pass, spec->fail, job_log_line(attempt->log));
    g_auto(TestRun) test_run = {.attempt = attempt, .spec = spec};
    if (!step_execute(attempt, spec->run, output_scan, &test_run.run))
        return FALSE;
    test_run.seen = test_output_scan_finish(output_scan);
    test_run.cases = report_files_read(reports, &test_run.report_error);

    if (step_evaluate(attempt, &test_run.run))
        confirm_pass(&test_run);
    else if (test_run.report_error && attempt->outcome->state == CELL_FAILED)
        job_log_note(attempt->log, "its reports are left out: %s", test_run.report_error->message);
    if (attempt->outcome->state == CELL_FAILED && test_run.run.exit_info.kind == EXIT_REASON_EXITED)
        add_sanitizer_failure(attempt, output_scan);
    add_source_hints(attempt, output_scan);
    test_record_add_run(record, test_run.cases, test_run.run.duration_ms);
    reclassify_machine_failure(&test_run, on_card);
    return step_latest(attempt)->state == STEP_FAILED && test_run.run.exit_info.kind == EXIT_REASON_EXITED;
}

gboolean test_step_run(const CellAttempt *attempt, const char *name, const TestStep *spec, const char *card)
{
    Step *step = step_begin(attempt, name);
    g_autoptr(TestRecord) record = test_record_new(attempt, card);
    while (run_once(attempt, spec, record, card != NULL) && step->retries < spec->retries) {
        job_log_note(attempt->log, "step %s, retry %d of %d", name, ++step->retries, spec->retries);
        step->state = STEP_STOPPED;
        attempt->outcome->state = CELL_ERROR;
        g_clear_pointer(&attempt->outcome->reason, g_free);
        g_ptr_array_set_size(attempt->outcome->failures, 0);
    }
    return step->state == STEP_PASSED;
}
