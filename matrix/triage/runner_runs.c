#include "matrix/triage/runner_runs.h"

#include "matrix/model/each.h"

#define MAX_DEPTH 16
#define MAX_RUNS 20000   /* in one list */
#define MAX_CASES 100000 /* in one run, and in all the runs that have ended */

struct RunnerRuns {
    GPtrArray *open;   /* RunnerRun, the outermost first */
    GPtrArray *closed; /* the RunnerRuns that ended outside any other */
    gint64 cases;      /* how many the runs had when they ended */
};

void runner_case_free(RunnerCase *test)
{
    g_free(test->name);
    g_free(test);
}

static void run_free(RunnerRun *run)
{
    g_free(run->banner);
    g_free(run->running);
    g_hash_table_unref(run->cases_by_name);
    g_ptr_array_unref(run->cases);
    g_free(run->summary.text);
    g_free(run->failure.text);
    g_free(run->failure_context);
    g_ptr_array_unref(run->inner);
    g_free(run);
}

static GPtrArray *run_list_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)run_free);
}

RunnerCase *runner_run_set_case(RunnerRun *run, const char *name, TestState state)
{
    RunnerCase *test = g_hash_table_lookup(run->cases_by_name, name);
    if (!test) {
        if (run->cases->len == MAX_CASES)
            return NULL;
        test = g_new0(RunnerCase, 1);
        test->name = g_strdup(name);
        g_ptr_array_add(run->cases, test);
        g_hash_table_insert(run->cases_by_name, test->name, test);
    }
    test->state = state;
    return test;
}

void runner_run_set_running(RunnerRun *run, const char *name)
{
    g_free(run->running);
    run->running = g_strdup(name);
}

void runner_run_mark_retried(RunnerRun *run)
{
    if (!run->failure.text)
        return;
    g_clear_pointer(&run->failure.text, g_free);
    run->retries += MAX(run->counts.failed, 1);
    run->counts.failed = 0;
    EACH (RunnerCase, test, run->cases) {
        if (test->state == TEST_FAILED) {
            test->state = TEST_PASSED;
            test->earlier_failures++;
        }
    }
}

RunnerRuns *runner_runs_new(void)
{
    RunnerRuns *runs = g_new(RunnerRuns, 1);
    *runs = (RunnerRuns){run_list_new(), run_list_new(), 0};
    return runs;
}

void runner_runs_free(RunnerRuns *runs)
{
    g_ptr_array_unref(runs->open);
    g_ptr_array_unref(runs->closed);
    g_free(runs);
}

/* Takes the run. A full list gives up its last run, unless that one failed. */
static void keep(GPtrArray *list, RunnerRun *run)
{
    if (list->len >= MAX_RUNS && !((const RunnerRun *)list->pdata[list->len - 1])->failure.text)
        g_ptr_array_set_size(list, (int)list->len - 1);
    if (list->len >= MAX_RUNS)
        run_free(run);
    else
        g_ptr_array_add(list, run);
}

static void give_up_on_outermost(RunnerRuns *runs)
{
    RunnerRun *run = g_ptr_array_steal_index(runs->open, 0);
    gsize count;
    g_autofree gpointer *inner = g_ptr_array_steal(run->inner, &count);
    keep(runs->closed, run);
    for (gsize i = 0; i < count; i++)
        keep(runs->closed, inner[i]);
}

RunnerRun *runner_runs_open(RunnerRuns *runs, TestRunner runner, const char *banner)
{
    if (runs->open->len == MAX_DEPTH)
        give_up_on_outermost(runs);
    RunnerRun *run = g_new(RunnerRun, 1);
    *run = (RunnerRun){.runner = runner,
                       .banner = g_strdup(banner),
                       .cases = g_ptr_array_new_with_free_func((GDestroyNotify)runner_case_free),
                       .cases_by_name = g_hash_table_new(g_str_hash, g_str_equal),
                       .inner = run_list_new()};
    g_ptr_array_add(runs->open, run);
    return run;
}

RunnerRun *runner_runs_find_running(const RunnerRuns *runs, TestRunner runner, const char *name)
{
    for (guint i = runs->open->len; i-- > 0;) {
        RunnerRun *run = runs->open->pdata[i];
        if (run->runner == runner && (!name || g_strcmp0(run->running, name) == 0))
            return run;
    }
    return NULL;
}

RunnerRun *runner_runs_find_open(const RunnerRuns *runs, TestRunner runner)
{
    return runner_runs_find_running(runs, runner, NULL);
}

void runner_runs_return_to(RunnerRuns *runs, const RunnerRun *run)
{
    guint depth;
    if (g_ptr_array_find(runs->open, run, &depth))
        g_ptr_array_set_size(runs->open, (int)depth + 1);
}

/* GoogleTest and unittest start other programs only in a case. What ends between two cases runs beside them,
 * as the ranks of an MPI job do. */
static GPtrArray *current_list(const RunnerRuns *runs)
{
    for (guint i = runs->open->len; i-- > 0;) {
        const RunnerRun *run = runs->open->pdata[i];
        if (run->running || (run->runner != RUNNER_GOOGLETEST && run->runner != RUNNER_UNITTEST))
            return run->inner;
    }
    return runs->closed;
}

void runner_runs_close(RunnerRuns *runs, RunnerRun *run)
{
    runner_runs_return_to(runs, run);
    g_ptr_array_steal_index(runs->open, runs->open->len - 1);
    g_ptr_array_set_size(run->inner, 0);
    runner_run_set_running(run, NULL);
    if ((runs->cases += run->cases->len) > MAX_CASES) {
        g_hash_table_remove_all(run->cases_by_name);
        g_ptr_array_set_size(run->cases, 0);
    }
    keep(current_list(runs), run);
}

RunnerRun *runner_runs_last_closed(const RunnerRuns *runs)
{
    const GPtrArray *list = current_list(runs);
    return list->len ? list->pdata[list->len - 1] : NULL;
}

const GPtrArray *runner_runs_finish(RunnerRuns *runs)
{
    while (runs->open->len > 0)
        give_up_on_outermost(runs);
    return runs->closed;
}
