#include "runners/job/steps/publish_step.h"

#include "matrix/model/each.h"
#include "matrix/model/error.h"
#include "runners/job/artifacts.h"
#include "runners/job/steps/fetch_step.h"
#include "runners/job/workspace.h"
#include "runners/system/file_tree.h"

#define ARTIFACTS_MOUNT "/artifacts"

/* The step gets copies, because with no sandbox nothing keeps it from changing them. */
static gboolean copy_artifacts(const GPtrArray *folders, const char *destination, GError **error)
{
    if (!workspace_make_folder(destination, error))
        return FALSE;
    EACH (const ArtifactFolder, folder, folders) {
        g_autofree char *copy = g_build_filename(destination, folder->name, NULL);
        if (!(folder->artifacts->len ? file_tree_copy(folder->path, copy, error)
                                     : workspace_make_folder(copy, error)))
            return FALSE;
        if (!artifacts_are_intact(copy, &(Outcome){.artifacts = folder->artifacts}))
            return heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE,
                               "the artifacts of %s have changed since they were built, so nothing was "
                               "published; re-run the build",
                               folder->name);
    }
    return TRUE;
}

static void set_variables(CellEnv *env, const char *artifacts)
{
    const Job *job = env->job;
    const char *ref = job->source->ref;
    gboolean has_name = g_str_has_prefix(ref, BRANCH_PREFIX) || g_str_has_prefix(ref, TAG_PREFIX);
    g_autofree char *build = g_strdup_printf("%" G_GINT64_FORMAT, job->publish.build);
    cell_env_set_variable(env, "HEDDLE_ARTIFACTS", artifacts);
    cell_env_set_variable(env, "HEDDLE_REF", ref);
    cell_env_set_variable(env, "HEDDLE_REF_NAME", has_name ? strchr(ref + strlen("refs/"), '/') + 1 : ref);
    cell_env_set_variable(env, "HEDDLE_COMMIT", job->source->commit);
    cell_env_set_variable(env, "HEDDLE_EVENT", job->publish.event);
    cell_env_set_variable(env, "HEDDLE_BUILD", build);
}

static gboolean fetch_again(const Job *job, const Recipe *recipe, JobLog *log, Outcome *outcome)
{
    Job fetch = *job;
    fetch.kind = JOB_FETCH;
    g_autoptr(GError) error = NULL;
    g_autoptr(CellEnv) env = cell_env_new(&fetch, recipe, job->axes, job->workspace, &error);
    CellAttempt attempt = {env, log, outcome, job_deadline(job)};
    return env ? fetch_step_run(&attempt) : step_end_with_error(&attempt, error->message);
}

gboolean publish_step_execute(const Job *job, const Recipe *recipe, JobLog *log, Outcome *outcome,
                              GError **error)
{
    g_autofree char *artifacts = g_build_filename(job->workspace, "artifacts", NULL);
    if (!workspace_copy(job->seed, job->workspace, error) ||
        !copy_artifacts(job->publish.folders, artifacts, error))
        return FALSE;
    if (job->publish.fetch_first && !fetch_again(job, recipe, log, outcome))
        return TRUE;
    g_autoptr(CellEnv) env = cell_env_new(job, recipe, job->axes, job->workspace, error);
    if (!env)
        return FALSE;
    sandbox_allow_network(env->sandbox);
    set_variables(env, sandbox_mount(env->sandbox, MOUNT_READ_ONLY, artifacts, ARTIFACTS_MOUNT));
    g_autofree char *label = axes_label(job->axes);
    job_log_note(log, "publishing %s at %s, with the tools of %s", job->source->ref, job->source->commit,
                 label);
    if (step_run(&(CellAttempt){env, log, outcome, job_deadline(job)}, STEP_PUBLISH, recipe->publish.run))
        outcome->state = CELL_PASSED;
    return TRUE;
}
