/* The lines of pytest and unittest. */
#include "matrix/model/each.h"
#include "matrix/triage/runner_syntax.h"

#include <string.h>

#define PYTEST_NODE "(?<file>\\S+?)\\.py::(?<node>[^\\s\\[]+(?:\\[.*?\\])?)"
#define PYTEST_RESULT "(?<result>PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS|RERUN)"
#define PYTEST_COUNT \
    "\\d+ (?:subtests? )?(?:passed|failed|errors?|skipped|xfailed|xpassed|deselected|warnings?|rerun)"
#define PYTEST_SUMMARY                              \
    "(?:no tests ran|(?:\\d+ \\w+, )*" PYTEST_COUNT \
    "(?:, \\d+ \\w+(?: \\w+)?)*) in [\\d.]+ ?s(?:econds)?(?: \\(.*\\))?"

#define UNITTEST_CASE "(?<method>\\w+) \\((?<class>\\w+(?:\\.[\\w<>]+)+)\\)"
#define UNITTEST_RESULT "(?<result>ok|FAIL|ERROR|skipped ['\"].*|expected failure|unexpected success)"

/* tests/test_scan.py::TestSum::test_empty is tests.test_scan.TestSum.test_empty. NULL if the line has none.
 */
static char *pytest_name(const RunnerOutput *output)
{
    g_autofree char *file = matcher_group(output->matcher, "file");
    g_autofree char *node = matcher_group(output->matcher, "node");
    if (!file)
        return NULL;
    gsize parameters = strcspn(node, "[");
    GString *name = g_string_new_len(node, (gssize)parameters);
    g_string_replace(name, "::", ".", 0);
    g_string_prepend(g_string_prepend_c(name, '.'), g_strdelimit(file + strspn(file, "./"), "/", '.'));
    return g_string_free(g_string_append(name, node + parameters), FALSE);
}

static void record_pytest_result(RunnerOutput *output, RunnerRun *run, const char *name, const char *result)
{
    const RunnerCase *known = g_hash_table_lookup(run->cases_by_name, name);
    if (g_str_equal(result, "RERUN")) {
        /* The list of reruns comes after the results, and repeats what the results' lines said. */
        RunnerCase *test = runner_run_set_case(run, name, known ? known->state : TEST_PASSED);
        if (test && (!test->earlier_failures || !g_str_has_prefix(output->line->text, "RERUN")))
            test->earlier_failures++;
    } else if (g_str_equal(result, "FAILED") || g_str_equal(result, "ERROR")) {
        runner_run_set_case(run, name, TEST_FAILED);
        runner_output_fail(output, run); /* with -qq, no summary follows */
    } else if (!known || known->state != TEST_FAILED) {
        runner_run_set_case(run, name,
                            g_str_has_suffix(result, "PASS") || *result == 'P' ? TEST_PASSED : TEST_SKIPPED);
    }
}

/* With -s, what a case prints comes between its name and its result. */
static void read_pytest_case(RunnerOutput *output)
{
    RunnerRun *run = runner_runs_find_open(output->runs, RUNNER_PYTEST);
    if (!run)
        return;
    g_autofree char *name = pytest_name(output) ?: g_strdup(run->running);
    g_autofree char *result = matcher_group(output->matcher, "result");
    runner_run_set_running(run, result ? NULL : name);
    if (name && result)
        record_pytest_result(output, run, name, result);
}

/* With -s, the banner of a run inside a case follows the progress of the outer run on its line. */
static void read_pytest_banner(RunnerOutput *output)
{
    g_autofree char *name = pytest_name(output);
    RunnerRun *outer = runner_runs_find_open(output->runs, RUNNER_PYTEST);
    if (name && outer)
        runner_run_set_running(outer, name);
    runner_read_banner(output);
}

/* With -q there is no banner, and a section is the first sign of the run. */
static void read_pytest_section(RunnerOutput *output)
{
    runner_output_current_between_cases(output);
}

static void read_pytest_retry(RunnerOutput *output)
{
    runner_output_current(output)->is_retry = TRUE;
}

static gboolean pytest_summary_has_failures(const RunnerOutput *output)
{
    return runner_output_number(output, "([1-9]\\d*) (?:errors?|(?:subtests? )?failed)\\b") > 0;
}

static void conclude_pytest(RunnerOutput *output, RunnerRun *run)
{
    run->counts = runner_output_counts(output);
    run->counts.passed += runner_output_number(output, "(\\d+) xpassed");
    run->expected_failures = runner_output_number(output, "(\\d+) xfailed");
    run->counts.skipped += run->expected_failures;
    run->retries = runner_output_number(output, "(\\d+) rerun");
    runner_output_conclude(output, run, pytest_summary_has_failures(output));
}

static void read_pytest_summary(RunnerOutput *output)
{
    conclude_pytest(output, runner_output_current(output));
}

/* The summary is not that of an open run that has a banner, which would frame it. Nor can a summary with no
 * failure be that of a run that has listed one. */
static void read_pytest_quiet_summary(RunnerOutput *output)
{
    RunnerRun *run = runner_output_current(output);
    gboolean is_other = run->banner || (run->failure.text && !pytest_summary_has_failures(output));
    conclude_pytest(output, is_other ? runner_runs_open(output->runs, RUNNER_PYTEST, NULL) : run);
}

/* Python 3.11 added the method to what stands in the parentheses. */
static char *unittest_name(const RunnerOutput *output)
{
    g_autofree char *method = matcher_group(output->matcher, "method");
    g_autofree char *class = matcher_group(output->matcher, "class");
    g_autofree char *suffix = g_strconcat(".", method, NULL);
    return g_strconcat(class, g_str_has_suffix(class, suffix) ? NULL : suffix, NULL);
}

static void end_unittest_case(RunnerRun *run, const char *result)
{
    TestState state = *result == 'o'                     ? TEST_PASSED
                      : *result == 's' || *result == 'e' ? TEST_SKIPPED
                                                         : TEST_FAILED;
    runner_run_set_case(run, run->running, state);
    runner_run_set_running(run, NULL);
    g_ptr_array_set_size(run->inner, 0);
}

static void read_unittest_start(RunnerOutput *output)
{
    g_autofree char *name = unittest_name(output);
    g_autofree char *result = matcher_group(output->matcher, "result");
    g_autofree char *inner = matcher_group(output->matcher, "inner");
    RunnerRun *run = runner_output_current_between_cases(output);
    runner_run_set_running(run, name);
    if (inner)
        runner_run_set_running(run = runner_runs_open(output->runs, RUNNER_UNITTEST, NULL), inner);
    if (result)
        end_unittest_case(run, result);
}

/* It comes on a later line if the case has a docstring or prints something. */
static void read_unittest_result(RunnerOutput *output)
{
    g_autofree char *result = matcher_group(output->matcher, "result");
    RunnerRun *run = runner_runs_find_open(output->runs, RUNNER_UNITTEST);
    if (run && run->running)
        end_unittest_case(run, result);
}

/* A case whose subtests fail has no other result. */
static void read_unittest_failure(RunnerOutput *output)
{
    g_autofree char *name = unittest_name(output);
    RunnerRun *run = runner_runs_find_running(output->runs, RUNNER_UNITTEST, name);
    if (run)
        end_unittest_case(run, "FAIL");
}

/* A class that is skipped as a whole is counted as skipped, but not as run. So the counts cannot show that no
 * case passed, if the marks of the progress line or the cases' results say otherwise. */
static gint64 count_unittest_passes(const RunnerOutput *output, const RunnerRun *run, gint64 counted)
{
    gint64 named = 0, marked = 0;
    EACH (const RunnerCase, test, run->cases)
        named += test->state == TEST_PASSED;
    g_autofree char *progress = runner_output_earlier_line(output, 3);
    for (const char *mark = progress; *mark && !progress[strspn(progress, ".sx")]; mark++)
        marked += *mark == '.';
    return MAX(counted, MAX(named, marked));
}

static void read_unittest_summary(RunnerOutput *output)
{
    g_autofree char *count_line = runner_output_earlier_line(output, 1);
    if (!g_regex_match_simple("^Ran \\d{1,9} tests? in [\\d.]+s$", count_line, G_REGEX_RAW, 0))
        return;
    gint64 ran = g_ascii_strtoll(count_line + strlen("Ran "), NULL, 10);
    gint64 failed = runner_output_number(output, "(?<!expected )failures=(\\d+)") +
                    runner_output_number(output, "errors=(\\d+)") +
                    runner_output_number(output, "successes=(\\d+)");
    RunnerRun *run = runner_output_current_between_cases(output);
    run->expected_failures = runner_output_number(output, "expected failures=(\\d+)");
    run->counts.skipped = runner_output_number(output, "skipped=(\\d+)") + run->expected_failures;
    run->counts.failed = CLAMP(ran - run->counts.skipped, 0, failed); /* each subtest is a failure */
    run->counts.passed = count_unittest_passes(output, run, ran - run->counts.skipped - run->counts.failed);
    runner_output_conclude(output, run, *output->line->text == 'F');
    RunnerRun *closed = runner_output_just_closed(output);
    if (closed && ran == 0) { /* "OK" would be a poor reason for saying that no test ran */
        g_free(closed->summary.text);
        closed->summary.text = g_steal_pointer(&count_line);
    }
}

const RunnerSyntax RUNNER_SYNTAX_PYTHON[] = {
    {RUNNER_PYTEST, "(?:" PYTEST_NODE " |\\S+\\.py )?[.sxXFE]*={3,} test session starts ={3,}$",
     read_pytest_banner},
    {RUNNER_PYTEST, "={3,} (?:FAILURES|ERRORS|PASSES|XFAILURES|short test summary info) ={3,}$",
     read_pytest_section},
    {RUNNER_PYTEST, "run-last-failure: rerun previous \\d+ failures?(?! first|s first)", read_pytest_retry},
    {RUNNER_PYTEST, "=+ " PYTEST_SUMMARY " =+$", read_pytest_summary},
    {RUNNER_PYTEST, PYTEST_SUMMARY "$", read_pytest_quiet_summary},
    {RUNNER_PYTEST, "(?:\\[gw\\d+\\] (?:\\[ *\\d+%\\] )?)?" PYTEST_RESULT " " PYTEST_NODE "(?: - |$)",
     read_pytest_case},
    {RUNNER_PYTEST, PYTEST_NODE "(?: <- \\S+)?(?: " PYTEST_RESULT "\\b| |$)", read_pytest_case},

    {RUNNER_UNITTEST, "(?:OK|FAILED|NO TESTS RAN)(?: \\([a-z ]+=\\d+(?:, [a-z ]+=\\d+)*\\))?$(?<!^FAILED)",
     read_unittest_summary},
    {RUNNER_UNITTEST, "(?:FAIL|ERROR): " UNITTEST_CASE, read_unittest_failure},
    /* `inner` is the first case of a suite that the case runs. */
    {RUNNER_UNITTEST,
     UNITTEST_CASE "(?:$| \\.\\.\\.(?<inner> \\w+ \\([\\w.<>]+\\)(?:$| \\.\\.\\.))?(?: " UNITTEST_RESULT
                   "$)?)",
     read_unittest_start},
    {RUNNER_UNITTEST, "(?:\\S.* \\.\\.\\. )?" UNITTEST_RESULT "$", read_unittest_result},

    {RUNNER_PYTEST, PYTEST_RESULT "(?: \\(.*\\))?(?: +\\[ *\\d+%\\])?$", read_pytest_case},
    {0},
};
