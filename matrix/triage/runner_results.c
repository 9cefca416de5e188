#include "matrix/triage/runner_results.h"

#include "matrix/model/each.h"

/* A retry is looked for among this many later runs. */
#define RETRY_DISTANCE 16
#define MAX_CRASHES 1000

static const char *const RUNNER_NAMES[] = {
    [RUNNER_CTEST] = "CTest",     [RUNNER_GOOGLETEST] = "GoogleTest", [RUNNER_CATCH2] = "Catch2",
    [RUNNER_DOCTEST] = "doctest", [RUNNER_PYTEST] = "pytest",         [RUNNER_UNITTEST] = "unittest",
    [RUNNER_CARGO] = "Cargo",     [RUNNER_MESON] = "Meson",           [RUNNER_CTEST_LOG] = "CTest",
    [RUNNER_BAZEL] = "Bazel",
};

static gboolean passes_later(const GPtrArray *runs, guint at, const RunnerCase *failed)
{
    const RunnerRun *run = runs->pdata[at];
    for (guint i = at + 1; i < MIN(runs->len, at + RETRY_DISTANCE); i++) {
        const RunnerRun *later = runs->pdata[i];
        const RunnerCase *again = g_hash_table_lookup(later->cases_by_name, failed->name);
        if (again && again->state == TEST_PASSED && g_strcmp0(later->banner, run->banner) == 0)
            return TRUE;
    }
    return FALSE;
}

/* `ctest --rerun-failed` does not say that it is a retry, but a test's name is unique in its folder. */
static gboolean ctest_was_retried(const GPtrArray *runs, guint at)
{
    const RunnerRun *run = runs->pdata[at];
    gint64 recovered = 0;
    EACH (const RunnerCase, test, run->cases)
        recovered += test->state == TEST_FAILED && passes_later(runs, at, test);
    return recovered > 0 && recovered == run->counts.failed;
}

/* A retry that fails again is a failed run itself. */
static gboolean was_retried(const GPtrArray *runs, guint at)
{
    const RunnerRun *run = runs->pdata[at], *next = at + 1 < runs->len ? runs->pdata[at + 1] : NULL;
    if (run->runner == RUNNER_CTEST)
        return ctest_was_retried(runs, at);
    return next && next->runner == run->runner && next->is_retry &&
           next->counts.passed + next->counts.failed >= MAX(run->counts.failed, 1);
}

static void add_cases(RunnerResults *results, const RunnerRun *run)
{
    gboolean names_passes = run->banner && (run->runner == RUNNER_CTEST || run->runner == RUNNER_GOOGLETEST);
    EACH (const RunnerCase, test, run->cases)
        names_passes |= test->state == TEST_PASSED && !test->earlier_failures;
    EACH (const RunnerCase, test, run->cases) {
        if (run->runner == RUNNER_CTEST && test->state == TEST_SKIPPED)
            g_hash_table_add(results->not_run, g_strdup(test->name));
        if (test->state == TEST_FAILED && !run->failure.text)
            continue; /* the recipe ignores the run's failure */
        if (!names_passes && !(test->earlier_failures && test->state == TEST_PASSED))
            continue;
        RunnerCase *copy = g_memdup2(test, sizeof *test);
        copy->name = g_strdup(test->name);
        g_ptr_array_add(results->cases, copy);
    }
}

static void add_failure(RunnerResults *results, const RunnerRun *run)
{
    /* Only GoogleTest's lines say for certain that a case has started and not ended. */
    gboolean cut_short = !run->failure.text && run->runner == RUNNER_GOOGLETEST && run->running;
    if (!run->failure.text && !cut_short)
        return;
    g_ptr_array_add(results->failure_contexts, g_strdup(cut_short ? "" : run->failure_context));
    if (results->failure.text)
        return;
    results->failure = quoted_line_copy(cut_short ? run->summary : run->failure);
    results->failed_runner = RUNNER_NAMES[run->runner];
    results->cut_short = cut_short;
}

static void add_crash(RunnerResults *results, const RunnerRun *run)
{
    if (!run->failure.text || results->crashes->len == MAX_CRASHES)
        return;
    QuotedLine line = quoted_line_copy(run->failure);
    g_array_append_val(results->crashes, line);
}

static void add_run(RunnerResults *results, const RunnerRun *run)
{
    if (!run->banner && !run->summary.text && !run->failure.text)
        return; /* a stray line that looks like a result */
    case_counts_add(&results->counts, &run->counts);
    if (run->runner == RUNNER_CTEST || run->runner == RUNNER_MESON)
        results->programs_passed += run->counts.passed;
    else
        results->cases_run += run->counts.passed + run->counts.failed;
    results->cases_run += run->expected_failures;
    results->retries += run->retries;
    if (!results->summary.text)
        results->summary = quoted_line_copy(run->summary);
    add_failure(results, run);
    add_cases(results, run);
}

RunnerResults *runner_results_new(const GPtrArray *runs)
{
    RunnerResults *results = g_new(RunnerResults, 1);
    *results = (RunnerResults){.failure_contexts = g_ptr_array_new_with_free_func(g_free),
                               .cases = g_ptr_array_new_with_free_func((GDestroyNotify)runner_case_free),
                               .crashes = g_array_new(FALSE, FALSE, sizeof(QuotedLine)),
                               .not_run = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    for (guint i = 0; i < runs->len; i++) {
        RunnerRun *run = runs->pdata[i];
        if (run->failure.text && was_retried(runs, i))
            runner_run_mark_retried(run);
        (run->runner == RUNNER_SHELL ? add_crash : add_run)(results, run);
    }
    return results;
}

void runner_results_free(RunnerResults *results)
{
    g_free(results->summary.text);
    g_free(results->failure.text);
    g_ptr_array_unref(results->failure_contexts);
    g_ptr_array_unref(results->cases);
    for (guint i = 0; i < results->crashes->len; i++)
        g_free(g_array_index(results->crashes, QuotedLine, i).text);
    g_array_unref(results->crashes);
    g_hash_table_unref(results->not_run);
    g_free(results);
}
