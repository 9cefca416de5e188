#include "runners/job/steps/test_step.h"

#include "matrix/model/each.h"
#include "matrix/triage/triage.h"
#include "matrix/verdict/card_outcome.h"
#include "runners/job/input_workspace.h"
#include "runners/job/steps/test_record.h"
#include "runners/job/workspace.h"
#include "runners/report/committed_files.h"
#include "runners/report/expected_crashes.h"
#include "runners/report/program_logs.h"
#include "runners/report/report_files.h"
#include "runners/report/test_cases.h"
#include "runners/system/proxy_variables.h"

static void observe_cases(const GPtrArray *cases, StepObservations *observed)
{
    ReportSummary *reports = &observed->reports;
    g_autoptr(GHashTable) failed_names = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (const JunitCase, test, cases) {
        if (test->only_in_output)
            continue;
        reports->passed +=
            test->state == TEST_PASSED || (test->state == TEST_SKIPPED && test->expected_failure);
        reports->failed += test->state == TEST_FAILED;
        reports->skipped += test->state == TEST_SKIPPED && !test->expected_failure;
        if (test->state == TEST_FAILED && reports->failed_cases->len < TRIAGE_MAX_FAILURES &&
            g_hash_table_add(failed_names, test->name))
            step_observations_add_failed_case(
                observed, &(FailedCase){test->name, test->is_program, test->message, test->detail});
    }
}

static ProgramLogs *expect_program_logs(const CellEnv *env, GStrv masked)
{
    ProgramLogs *logs = program_logs_expect(env->workspace, env->recipe->triage, masked);
    program_logs_add_mount(logs, WORKSPACE_SOURCE, env->paths.source);
    program_logs_add_mount(logs, WORKSPACE_HOME, env->paths.home);
    program_logs_add_mount(logs, CELL_ENV_TEMPORARY, env->paths.temporary);
    return logs;
}

/* Returns the JunitCases of the reports or, if there are none, of the output. */
static GPtrArray *read_cases(ReportFiles *reports, const RunnerResults *runners,
                             const CommittedFiles *committed, StepObservations *observed)
{
    observed->prints_committed_logs = runners->failure.text && observed->status == 0 &&
                                      committed_files_hold_all(committed, runners->failure_contexts);
    if (!observed->reports.expected)
        return observed->prints_committed_logs ? junit_cases_new() : test_cases_from_output(runners);

    g_autoptr(GError) error = NULL;
    GPtrArray *cases = report_files_read(reports, &error);
    if (!cases) {
        observed->reports.error = g_strdup(error->message);
        return junit_cases_new();
    }
    committed_files_mark_doctest_failures(committed, cases);
    test_cases_add_retries(cases, runners);
    return cases;
}

static gboolean will_retry(const CellAttempt *attempt, const TestStep *spec, const StepVerdict *verdict)
{
    return verdict->may_retry && step_latest(attempt)->retries < spec->retries;
}

/* Returns the observations, which the run owns. */
static const CardObservations *observe_cards(const CellAttempt *attempt, const TestStep *spec,
                                             CardObserver *cards, StepRun *run)
{
    CardObservations *observed = run->observed->card = card_observer_finish(cards);
    const StepVerdict *verdict = step_judge(attempt, run);
    if ((verdict->cell_state == CELL_FAILED || verdict->cell_state == CELL_ERROR) &&
        !will_retry(attempt, spec, verdict))
        card_observer_examine_failure(cards, observed);
    return observed;
}

/* Returns whether the step is to run again. */
static gboolean run_once(const CellAttempt *attempt, const TestStep *spec, TestRecord *record,
                         CardObserver *cards)
{
    const CellEnv *env = attempt->env;
    g_autofree char *checkout = g_build_filename(env->workspace, WORKSPACE_SOURCE, NULL);
    g_auto(GStrv) masked = proxy_variables_secrets(env->job->secrets);
    g_autoptr(ReportFiles) reports =
        report_files_expect(checkout, env->job->source->subdirectory, spec->reports, masked);
    g_autoptr(ProgramLogs) program_logs = expect_program_logs(env, masked);
    g_auto(StepRun) run = {.watch = program_logs_watch, .watch_context = program_logs};
    if ((cards && !card_observer_start(cards, &run)) || !step_execute(attempt, spec->run, &run))
        return FALSE;

    run.observed->on_card = cards != NULL;
    run.observed->under_sanitizer = spec->sanitizer != NULL;
    run.observed->reports.expected = *spec->reports != NULL;
    const RunnerResults *runners = output_reader_runner_results(run.reader);
    g_autofree char *set_aside = g_build_filename(env->workspace, INPUT_WORKSPACE_SET_ASIDE, NULL);
    const CommittedFiles committed = {checkout, env->job->source->time, set_aside};
    g_autoptr(GPtrArray) cases = read_cases(reports, runners, &committed, run.observed);
    run.observed->expected_crashes =
        expected_crashes_count(runners->crashes, checkout, env->paths.wrapper_dir);
    TestRunResults results = {cases, run.observed->reports.expected, runners->counts, runners->retries > 0};
    run.observed->ctest =
        test_cases_add_programs(cases, program_logs_read(program_logs), runners, &results.counted);
    observe_cases(cases, run.observed);
    const CardObservations *on_cards = cards ? observe_cards(attempt, spec, cards, &run) : NULL;

    step_conclude(attempt, &run);
    test_record_add_run(record, &results, run.verdict, run.duration_ms);
    gboolean again = will_retry(attempt, spec, run.verdict);
    if (cards)
        card_observer_write_notes(cards);
    if (cards && !again)
        card_outcome_update(attempt->outcome, on_cards, &run.verdict->card);
    return again;
}

gboolean test_step_run(const CellAttempt *attempt, const char *name, const TestStep *spec,
                       CardObserver *cards)
{
    Step *step = step_begin(attempt, name);
    g_autoptr(TestRecord) record = test_record_new(attempt, cards ? card_observer_uuids(cards) : NULL);
    /* A partial cell has a reason although it passes. */
    g_autofree char *reason_of_build = g_strdup(attempt->outcome->reason);
    while (run_once(attempt, spec, record, cards)) {
        job_log_note(attempt->log, "step %s, retry %d of %d", name, ++step->retries, spec->retries);
        step->state = STEP_STOPPED;
        attempt->outcome->state = CELL_ERROR;
        g_free(attempt->outcome->reason);
        attempt->outcome->reason = g_strdup(reason_of_build);
        g_ptr_array_set_size(attempt->outcome->failures, 0);
    }
    return step->state == STEP_PASSED;
}
