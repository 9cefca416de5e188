#include "runners/job/steps/fetch_step.h"

#include "matrix/plan/fetch_scope.h"
#include "runners/job/cmake_trees.h"
#include "runners/job/steps/fetch_network.h"
#include "runners/job/workspace.h"

#define MAX_NOTED_TREES 8

static void note_unset(const CellAttempt *attempt, const FetchScope *scope)
{
    g_autofree char *names = g_strjoinv(", ", scope->unset);
    if (*names)
        job_log_note(attempt->log,
                     "step fetch serves several cells, so it gets no %s; it runs once for each value of a "
                     "variable that its text names",
                     names);
}

static gboolean prepare_cmake_trees(const CellAttempt *attempt, const FetchScope *scope)
{
    const CellEnv *env = attempt->env;
    /* With no sandbox, a cell has other paths. A cross cell may be built natively on a node. */
    gboolean keep = scope->one_cell && env->job->sandbox.enabled && !env->cross;
    g_autofree char *source = g_build_filename(env->workspace, WORKSPACE_SOURCE, NULL);
    g_autofree char *home = g_build_filename(env->workspace, WORKSPACE_HOME, NULL);
    g_autoptr(GPtrArray) reset = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GError) error = NULL;
    if (!cmake_trees_prepare(&(CmakeTreeSearch){source, env->paths.source, keep}, reset, &error) ||
        !cmake_trees_prepare(&(CmakeTreeSearch){home, env->paths.home, keep}, reset, &error))
        return step_end_with_error(attempt, error->message);
    for (guint i = 0; i < MIN(reset->len, MAX_NOTED_TREES); i++)
        job_log_note(attempt->log,
                     "%s keeps its downloads but not CMake's configuration, so the build step must configure "
                     "it for the cell's own toolchain",
                     (const char *)reset->pdata[i]);
    return TRUE;
}

gboolean fetch_step_run(const CellAttempt *attempt)
{
    g_autoptr(FetchScope) scope = fetch_scope_new(attempt->env->recipe, attempt->env->axes);
    note_unset(attempt, scope);
    return fetch_network_run_step(attempt) && prepare_cmake_trees(attempt, scope);
}
