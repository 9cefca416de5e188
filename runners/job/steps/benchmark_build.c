#include "runners/job/steps/benchmark_build.h"

#include "runners/job/cache/cache_folder.h"
#include "runners/job/input_workspace.h"
#include "runners/job/step_inputs.h"
#include "runners/job/steps/build_step.h"
#include "runners/job/workspace.h"

static gboolean build(const Job *job, const Recipe *recipe, JobLog *log, Outcome *outcome, GError **error)
{
    workspace_remove(job->workspace);
    g_autoptr(GArray) scope_locks = cache_folder_lock(&job->cache);
    g_autoptr(CellEnv) env = workspace_copy(job->seed, job->workspace, error)
                                 ? cell_env_new(job, recipe, job->axes, job->workspace, error)
                                 : NULL;
    if (env && build_step_run(&(CellAttempt){env, log, outcome, job_deadline(job)}, FALSE))
        outcome->state = CELL_PASSED;
    return env != NULL;
}

gboolean benchmark_build_execute(const Job *job, const Recipe *head, JobLog *log, JobResult *result,
                                 GError **error)
{
    const char *base_text = job->benchmark.base_recipe;
    g_autoptr(Recipe) base = base_text ? recipe_parse_for_cell(base_text, job->axes, error) : NULL;
    if (base_text && !base)
        return FALSE;
    job_log_note(log, "building the %s for the benchmark%s%s", base ? BENCHMARK_BASE : BENCHMARK_HEAD,
                 base ? ", at " : "", base ? job->source->commit : "");
    Outcome *outcome = &result->outcome;
    gboolean done = build(job, base ? base : head, log, outcome, error);
    if (job->cache.size && job->cache.writes)
        cache_folder_trim(&job->cache);

    g_autoptr(GError) problem = NULL;
    GStrv inputs = head->benchmark.step.inputs;
    if (outcome->state == CELL_PASSED && inputs &&
        !input_workspace_make(job->workspace, job->source, inputs, &problem))
        outcome_set_state(outcome, step_inputs_is_project_error(problem) ? CELL_FAILED : CELL_ERROR,
                          "benchmark.inputs: %s", problem->message);
    if (outcome->state == CELL_PASSED)
        result->next_action = NEXT_GPU_TEST;
    else
        workspace_remove(job->workspace);
    return done;
}
