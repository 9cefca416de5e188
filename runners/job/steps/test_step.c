#include "runners/job/steps/test_step.h"

#include "matrix/model/each.h"
#include "matrix/triage/triage.h"
#include "runners/job/steps/test_record.h"
#include "runners/job/workspace.h"
#include "runners/report/report_files.h"
#include "runners/system/proxy_variables.h"

static void observe_cases(const GPtrArray *cases, StepObservations *observed)
{
    ReportSummary *reports = &observed->reports;
    g_autoptr(GHashTable) failed_names = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (const JunitCase, test, cases) {
        reports->passed += test->state == TEST_PASSED;
        reports->failed += test->state == TEST_FAILED;
        reports->skipped += test->state == TEST_SKIPPED;
        if (test->state == TEST_FAILED && reports->failed_cases->len < TRIAGE_MAX_FAILURES &&
            g_hash_table_add(failed_names, test->name))
            step_observations_add_failed_case(
                observed, &(FailedCase){test->name, test->is_program, test->message, test->detail});
    }
}

/* Returns whether a retry could give a different result. */
static gboolean run_once(const CellAttempt *attempt, const TestStep *spec, TestRecord *record,
                         gboolean on_card)
{
    const CellEnv *env = attempt->env;
    g_autofree char *checkout = g_build_filename(env->workspace, WORKSPACE_SOURCE, NULL);
    g_auto(GStrv) masked = proxy_variables_secrets(env->job->secrets);
    g_autoptr(ReportFiles) reports =
        report_files_expect(checkout, env->job->source->subdirectory, spec->reports, masked);
    g_auto(StepRun) run = {0};
    if (!step_execute(attempt, spec->run, &run))
        return FALSE;

    g_autoptr(GError) report_error = NULL;
    g_autoptr(GPtrArray) cases = report_files_read(reports, &report_error);
    run.observed->on_card = on_card;
    run.observed->under_sanitizer = spec->sanitizer != NULL;
    run.observed->reports.expected = *spec->reports != NULL;
    if (cases)
        observe_cases(cases, run.observed);
    else
        run.observed->reports.error = g_strdup(report_error->message);

    step_conclude(attempt, &run);
    test_record_add_run(record, cases, run.verdict, run.duration_ms);
    return run.verdict->may_retry;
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
