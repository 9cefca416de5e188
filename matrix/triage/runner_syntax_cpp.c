/* The lines of GoogleTest, Catch2 and doctest. */
#include "matrix/triage/runner_syntax.h"

static void read_googletest_start(RunnerOutput *output)
{
    g_autofree char *name = matcher_group(output->matcher, "name");
    RunnerRun *run = runner_runs_find_open(output->runs, RUNNER_GOOGLETEST);
    if (!run || !run->banner)
        return;
    runner_run_set_running(run, name);
    /* This line stands for the run if the program ends here. */
    runner_output_quote_summary(output, run);
}

/* The result follows the case's own output, which may lack its last newline. */
static void read_googletest_result(RunnerOutput *output)
{
    g_autofree char *name = matcher_group(output->matcher, "name");
    g_autofree char *result = matcher_group(output->matcher, "result");
    g_autofree char *before = matcher_group(output->matcher, "before");
    g_autofree char *duration = matcher_group(output->matcher, "duration");
    TestState state = *result == 'O' ? TEST_PASSED : *result == 'F' ? TEST_FAILED : TEST_SKIPPED;
    RunnerRun *run = runner_runs_find_running(output->runs, RUNNER_GOOGLETEST, name);
    if (run) {
        runner_runs_return_to(output->runs, run);
        runner_run_set_running(run, NULL);
        g_ptr_array_set_size(run->inner, 0);
        /* Another run of the same case is beside this one, as the ranks of an MPI job are. */
        for (RunnerRun *other; (other = runner_runs_find_running(output->runs, RUNNER_GOOGLETEST, name));)
            runner_run_set_running(other, NULL);
    } else if (state == TEST_FAILED && !before && duration) {
        run = runner_output_current_between_cases(output); /* with --gtest_brief, a case has no start */
    } else {
        return;
    }
    const RunnerCase *known = g_hash_table_lookup(run->cases_by_name, name);
    if (!known || known->state != TEST_FAILED)
        runner_run_set_case(run, name, state);
    run->counts.failed += state == TEST_FAILED;
    if (state == TEST_FAILED && run->banner)
        runner_output_fail(output, run);
}

static void read_googletest_end(RunnerOutput *output)
{
    RunnerRun *run = runner_output_current_between_cases(output);
    runner_output_conclude(output, run, run->counts.failed > 0);
}

/* The counts come after the line that ends the run. That line may have been cut off, as by `tail`. */
static RunnerRun *googletest_just_closed(RunnerOutput *output)
{
    if (!runner_output_just_closed(output))
        runner_output_conclude(output, runner_runs_open(output->runs, RUNNER_GOOGLETEST, NULL), FALSE);
    return runner_output_just_closed(output);
}

static void read_googletest_count(RunnerOutput *output)
{
    g_autofree char *result = matcher_group(output->matcher, "result");
    RunnerRun *run = *result == 'P' ? googletest_just_closed(output) : runner_output_just_closed(output);
    gint64 count = runner_output_number(output, "(\\d+) test");
    if (!run)
        return;
    if (*result == 'P') {
        run->counts.passed += count;
        runner_output_quote_summary(output, run);
    } else if (*result == 'S') {
        run->counts.skipped += count;
    } else {
        run->counts.failed = MAX(run->counts.failed, count);
        runner_output_fail(output, run);
    }
}

static void read_catch2_all_passed(RunnerOutput *output)
{
    RunnerRun *run = runner_output_current(output);
    run->counts.passed = runner_output_number(output, "(\\d+) test cases?");
    runner_output_conclude(output, run, FALSE);
}

/* Of version 2. "Failed both 2 test cases, failed both 2 assertions." */
static void read_catch2_compact_failure(RunnerOutput *output)
{
    RunnerRun *run = runner_output_current(output);
    run->counts.failed = runner_output_number(output, "(\\d+) test cases?");
    runner_output_conclude(output, run, run->counts.failed > 0);
}

const RunnerSyntax RUNNER_SYNTAX_CPP[] = {
    {RUNNER_GOOGLETEST, ".*\\[={10}\\] Running \\d+ tests? from ", runner_read_banner},
    {RUNNER_GOOGLETEST, "\\[ RUN      \\] (?<name>[^\\s,]+)", read_googletest_start},
    {RUNNER_GOOGLETEST, "\\[={10}\\] \\d+ tests? from \\d+ test \\w+ ran\\.", read_googletest_end},
    {RUNNER_GOOGLETEST, "\\[  (?<result>PASSED |SKIPPED|FAILED ) \\] \\d+ tests?(?:\\.|, listed below:)$",
     read_googletest_count},
    {RUNNER_GOOGLETEST,
     "(?<before>.+)?\\[ +(?<result>OK|FAILED|SKIPPED) +\\] (?<name>[^\\s,]+)(?:, where .*?)?"
     "(?<duration> \\(\\d+ ms\\))?$",
     read_googletest_result},

    {RUNNER_CATCH2, "Randomness seeded to: \\d+$|RNG seed: \\d+$", runner_read_banner},
    {RUNNER_CATCH2, "test cases: +\\d+ \\| ", runner_read_summary},
    {RUNNER_CATCH2, "No tests ran\\.?$", runner_read_summary},
    {RUNNER_CATCH2,
     "All tests passed \\(\\d+ assertions? in \\d+ test cases?\\)$"
     "|Passed (?:all |both )?\\d+ test cases? (?:with \\d+ assertions?|\\(no assertions\\))\\.$",
     read_catch2_all_passed},
    {RUNNER_CATCH2, "Failed (?:all |both )?\\d+ test cases?, failed (?:all |both )?\\d+ assertions?\\.$",
     read_catch2_compact_failure},

    {RUNNER_DOCTEST, "\\[doctest\\] doctest version is \"", runner_read_banner},
    {RUNNER_DOCTEST, "\\[doctest\\] test cases: +\\d+ \\| ", runner_read_summary},
    {0},
};
