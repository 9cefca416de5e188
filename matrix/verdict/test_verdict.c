#include "matrix/verdict/test_verdict.h"

#include "matrix/model/each.h"
#include "matrix/verdict/report_failures.h"

G_GNUC_PRINTF(2, 3) static void end_with_error(const VerdictDraft *draft, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    draft_conclude_with_note(draft, CELL_ERROR, "step %s: %s", draft->observed->step, cause);
}

/* `match` is the line that matched the `fail` pattern, or NULL. */
static void fail_despite_exit_0(const VerdictDraft *draft, const char *why, const QuotedLine *match)
{
    g_autofree char *message =
        g_strdup_printf("step %s exited with status 0, but %s", draft->observed->step, why);
    draft_add_output_failures(draft);
    if (draft_root_cause(draft) || draft->observed->reports.failed > 0) {
        draft_conclude_with_note(draft, CELL_FAILED, "%s", message);
        return;
    }
    Failure *failure = draft_fail(draft, CATEGORY_TEST_FAILURE, why, NULL, message);
    if (match) {
        g_free(failure->text);
        failure->text = g_strdup(match->text);
        failure->line = match->line;
        failure->origin = ORIGIN_FAIL_PATTERN;
    }
}

static void say_how_to_allow(const VerdictDraft *draft, const char *how, const QuotedLine *line)
{
    draft_add_note(
        draft, "if that is meant to happen, %s, or give `triage.ignore` a pattern for line %" G_GINT64_FORMAT,
        how, line->line);
}

static void fail_by_crash(const VerdictDraft *draft)
{
    fail_despite_exit_0(draft, "a program crashed and its script went on", &draft->findings->crash);
    say_how_to_allow(draft, "test the program's status in bash", &draft->findings->crash);
}

static void fail_by_runner_summary(const VerdictDraft *draft)
{
    const RunnerResults *runners = draft->findings->tests.runners;
    g_autofree char *why =
        g_strdup_printf("%s %s", runners->failed_runner,
                        runners->cut_short ? "stopped in the middle of a test" : "says that a test failed");
    fail_despite_exit_0(draft, why, &draft->findings->runner_failure);
    Failure *cause = draft->verdict->failures->pdata[0];
    if (cause->category == CATEGORY_UNKNOWN)
        cause->category = CATEGORY_TEST_FAILURE;
    say_how_to_allow(draft, "keep the runner's output out of the log", &draft->findings->runner_failure);
}

static gboolean has_run_tests(const VerdictDraft *draft)
{
    const RunnerResults *runners = draft->findings->tests.runners;
    const CtestFindings *ctest = &draft->observed->ctest;
    return runners->cases_run > 0 || ctest->ran > 0 || runners->programs_passed > ctest->ran_no_case;
}

static void confirm_pass(const VerdictDraft *draft)
{
    const TestOutputFacts *output = &draft->findings->tests;
    const ReportSummary *reports = &draft->observed->reports;
    const CtestFindings *ctest = &draft->observed->ctest;
    if (reports->failed > 0 && reports->failed <= ctest->failed)
        fail_despite_exit_0(draft, "a case failed in a program that CTest or Meson passed", NULL);
    else if (reports->failed > 0)
        fail_despite_exit_0(draft, "its report lists failed tests", NULL);
    else if (output->fail.text)
        fail_despite_exit_0(draft, "a line matches its `fail` pattern", &output->fail);
    else if (draft->findings->runner_failure.text)
        fail_by_runner_summary(draft);
    else if (output->too_slow)
        end_with_error(draft, "its `%s` pattern takes too long to match; simplify it", output->too_slow);
    else if (output->lacks_pass)
        fail_despite_exit_0(draft, "no line matches its `pass` pattern", NULL);
    else if (draft->findings->crash.text)
        fail_by_crash(draft);
    else if (reports->error)
        end_with_error(draft, "%s", reports->error);
    else if (reports->expected && reports->passed == 0 && reports->skipped > 0)
        end_with_error(draft, "no test ran: its reports list only skipped ones (%" G_GINT64_FORMAT ")",
                       reports->skipped);
    else if (reports->expected && reports->passed == 0)
        end_with_error(draft, "no test ran: its reports list none");
    else if (!reports->expected && ctest->ran_no_case > 0 && !has_run_tests(draft))
        end_with_error(
            draft,
            "no test ran: the programs that CTest or Meson passed skipped all their cases, or have none");
    else if (!reports->expected && output->runners->summary.text && !has_run_tests(draft))
        end_with_error(draft, "no test ran: %s", output->runners->summary.text);
}

/* A program need not notice a memory error, so the triage may have dropped it with a test that passed. */
static void add_sanitizer_failure(const VerdictDraft *draft)
{
    GPtrArray *failures = draft->verdict->failures;
    EACH (const Failure, failure, failures)
        if (failure->category == CATEGORY_GPU_MEMORY_ERROR)
            return;
    const Failure *cause = draft_root_cause(draft);
    if (cause && cause->category == CATEGORY_UNKNOWN)
        g_ptr_array_remove_index(failures, 0);
    g_ptr_array_insert(failures, 0, failure_copy(draft->findings->sanitizer));
}

/* The project is not to blame for a fault of the machine, even if only a report shows that fault. A project
 * that loads the toolkit's stub in place of the driver is to blame. */
static void blame_machine_for_its_faults(const VerdictDraft *draft, const Failure *cause)
{
    const char *sanitizer_broke = draft->findings->tests.sanitizer_broke.text;
    if (draft->observed->under_sanitizer && sanitizer_broke)
        end_with_error(draft, "compute-sanitizer does not work here; try a newer one: %s", sanitizer_broke);
    else if (cause->category == CATEGORY_INFRASTRUCTURE && !failure_is_denied_by_sandbox(cause))
        end_with_error(draft, "the machine let it down: %s", cause->text);
    else if (draft->observed->on_card && cause->category == CATEGORY_DRIVER_MISMATCH &&
             !cause->symptoms[SYMPTOM_STUB_DRIVER])
        end_with_error(draft, "the machine's driver cannot run this: %s", cause->text);
}

static void explain_what_step_lacks(const VerdictDraft *draft, const Failure *cause)
{
    const char *reason = draft->verdict->reason;
    if (cause->symptoms[SYMPTOM_NO_CARD] && g_str_equal(draft->observed->step, STEP_TEST))
        draft_conclude(draft, CELL_FAILED, "%s; `test` never has a card, so run this in `gpu_test`", reason);
    else if (cause->category == CATEGORY_INFRASTRUCTURE && cause->symptoms[SYMPTOM_NO_NETWORK])
        draft_conclude(draft, CELL_FAILED, "%s; tests have no network, so download in `fetch`", reason);
}

void test_verdict_judge(const VerdictDraft *draft)
{
    const StepObservations *observed = draft->observed;
    StepVerdict *verdict = draft->verdict;
    if (verdict->state == STEP_PASSED)
        confirm_pass(draft);
    else if (verdict->state == STEP_FAILED && observed->reports.error)
        draft_add_note(draft, "its reports are left out: %s", observed->reports.error);
    verdict->tests_state = verdict->state;
    if (verdict->state != STEP_FAILED)
        return;

    if (draft->findings->sanitizer && observed->exit_reason == EXIT_REASON_EXITED)
        add_sanitizer_failure(draft);
    report_failures_add(draft);
    const Failure *cause = draft_root_cause(draft);
    if (cause)
        blame_machine_for_its_faults(draft, cause);
    if (cause && verdict->state == STEP_FAILED)
        explain_what_step_lacks(draft, cause);
}
