/* The lines of the runners that start test programs: CTest, Meson, Bazel, Cargo, gtest-parallel and shells.
 */
#include "matrix/triage/runner_syntax.h"
#include "matrix/triage/shell_crash.h"

static void count_cases(RunnerRun *run, TestState state, int change)
{
    *(state == TEST_PASSED   ? &run->counts.passed
      : state == TEST_FAILED ? &run->counts.failed
                             : &run->counts.skipped) += change;
}

/* With --repeat, a test has several results, and the last one counts. */
static void read_ctest_result(RunnerOutput *output)
{
    g_autofree char *name = matcher_group(output->matcher, "name");
    g_autofree char *passed = matcher_group(output->matcher, "passed");
    g_autofree char *skipped = matcher_group(output->matcher, "skipped");
    TestState state = passed ? TEST_PASSED : skipped ? TEST_SKIPPED : TEST_FAILED;
    RunnerRun *run = runner_output_current(output);
    runner_runs_return_to(output->runs, run);
    RunnerCase *earlier = g_hash_table_lookup(run->cases_by_name, name);
    if (earlier) {
        count_cases(run, earlier->state, -1);
        earlier->earlier_failures += earlier->state == TEST_FAILED;
        run->retries += earlier->state == TEST_FAILED;
    }
    runner_run_set_case(run, name, state);
    count_cases(run, state, 1);
}

static void read_ctest_summary(RunnerOutput *output)
{
    RunnerRun *run = runner_output_current(output);
    run->counts.failed = runner_output_number(output, "(\\d+) tests failed");
    if (run->cases->len == 0) /* the results were cut off, or --progress left them out */
        run->counts.passed = MAX(runner_output_number(output, "out of (\\d+)") - run->counts.failed, 0);
    runner_output_conclude(output, run, run->counts.failed > 0);
}

/* "100% tests passed" would be a poor reason for saying that no test ran. */
static void read_ctest_skipped_list(RunnerOutput *output)
{
    RunnerRun *run = runner_output_just_closed(output);
    if (run)
        runner_output_quote_summary(output, run);
}

/* Ends a run that says nothing of its own. */
static void read_end(RunnerOutput *output)
{
    RunnerRun *run = runner_runs_find_open(output->runs, output->runner);
    if (run)
        runner_runs_close(output->runs, run);
}

static void read_meson_count(RunnerOutput *output)
{
    RunnerRun *run = runner_output_current(output);
    run->counts.passed = runner_output_number(output, "(\\d+)");
    runner_output_conclude(output, run, FALSE);
}

/* These counts follow that of the passed tests, which has ended the run. */
static void read_meson_failures(RunnerOutput *output)
{
    RunnerRun *run = runner_output_just_closed(output);
    if (!run)
        return;
    run->counts.failed += runner_output_number(output, "(\\d+)");
    runner_output_fail(output, run);
}

static void read_meson_expected_failures(RunnerOutput *output)
{
    RunnerRun *run = runner_output_just_closed(output);
    if (run)
        run->expected_failures = runner_output_number(output, "(\\d+)");
}

/* The tool has seen the failure of the program whose output came last, and answers for it. */
static void read_handled_failure(RunnerOutput *output)
{
    RunnerRun *run = runner_runs_last_closed(output->runs);
    if (!run)
        return;
    g_clear_pointer(&run->failure.text, g_free);
    run->counts.failed = 0;
    g_hash_table_remove_all(run->cases_by_name);
    g_ptr_array_set_size(run->cases, 0);
}

static void read_crash(RunnerOutput *output)
{
    runner_output_conclude(output, runner_runs_open(output->runs, RUNNER_SHELL, NULL), TRUE);
}

/* Any program may print that word, so it needs the last words of a program that called abort. */
static void read_bare_abort(RunnerOutput *output)
{
    g_autofree char *before = runner_output_earlier_line(output, 1);
    if (g_regex_match_simple(
            "Assertion `.*' failed\\.$|^terminate called |^  what\\(\\): |^\\*\\*\\* .*: terminated$"
            "|^(?:free|malloc|realloc|munmap_chunk)\\(\\): |^double free |^corrupted ",
            before, G_REGEX_RAW, 0))
        read_crash(output);
}

const RunnerSyntax RUNNER_SYNTAX_BUILD_TOOLS[] = {
    {RUNNER_CTEST, "Test project /", runner_read_banner},
    {RUNNER_CTEST,
     " *(?:\\d+/\\d+ +)?(?:Test|MemCheck) +#\\d+: (?<name>.+?) \\.* *(?:(?<passed>Passed)"
     "|(?<skipped>\\*\\*\\*(?:Skipped|Not Run \\(Disabled\\)))|(?:\\w[\\w ]*)?\\*\\*\\*\\w.*?) +[\\d.]+ sec$",
     read_ctest_result},
    /* An entry of a list of patterns has its own line, so the time may come later. */
    {RUNNER_CTEST, " *(?:\\d+/\\d+ +)?Test +#\\d+: (?<name>.+?) \\.*\\*\\*\\*Failed  ", read_ctest_result},
    {RUNNER_CTEST,
     "\\d+% tests passed(?:, \\d+ tests failed)? out of \\d+$|No tests were found!!!$"
     "|No test configuration file found!$",
     read_ctest_summary},
    {RUNNER_CTEST, "The following tests did not run:$", read_ctest_skipped_list},
    {RUNNER_CTEST, "Total Tests: \\d+$", read_end},

    {RUNNER_CTEST_LOG, "Start testing: \\w{3} \\d\\d ", runner_read_banner},
    {RUNNER_CTEST_LOG, "End testing: \\w{3} \\d\\d ", read_end},
    {RUNNER_BAZEL, "={20} Test output for ", runner_read_banner},
    {RUNNER_BAZEL, "={80}$", read_end},
    {RUNNER_GOOGLETEST, "\\[\\d+/\\d+\\] \\S+ returned(?:/aborted)? with exit code ",
     read_handled_failure}, /* gtest-parallel */
    {RUNNER_MESON, " *\\d+/\\d+ .* EXPECTEDFAIL +[\\d.]+ ?s", read_handled_failure},
    {RUNNER_MESON, "Ok: +\\d+$|No tests defined\\.$", read_meson_count},
    {RUNNER_MESON, "(?:Fail|Unexpected Pass|Timeout): {2,}[1-9]\\d*$", read_meson_failures},
    {RUNNER_MESON, "Expected Fail: +\\d+$", read_meson_expected_failures},
    {RUNNER_CARGO, "running \\d+ tests?$", runner_read_banner},
    {RUNNER_CARGO, "test result: (?:ok|FAILED)\\. \\d+ passed", runner_read_summary},
    {RUNNER_SHELL, "Aborted$", read_bare_abort},
    {RUNNER_SHELL, SHELL_CRASH_BASH "|" SHELL_CRASH_DASH, read_crash},
    {0},
};
