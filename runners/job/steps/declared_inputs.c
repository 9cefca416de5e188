#include "runners/job/steps/declared_inputs.h"

#include "matrix/triage/undeclared_input.h"
#include "runners/job/input_workspace.h"
#include "runners/job/step_inputs.h"
#include "runners/system/fs.h"

#define MAX_SEARCHED_BYTES (4L << 20)

gboolean declared_inputs_keep(const CellAttempt *attempt, const char *step, const TestStep *spec)
{
    const CellEnv *env = attempt->env;
    g_autoptr(GError) error = NULL;
    if (input_workspace_make_for_tests(env->workspace, env->job->source, spec, &error))
        return TRUE;
    step_begin(attempt, step);
    g_autofree char *message = g_strdup_printf("%s.inputs: %s", step, error->message);
    if (!step_inputs_is_project_error(error))
        return step_end_with_error(attempt, message);
    return step_fail_check(attempt, CATEGORY_UNKNOWN, message, message,
                           "`inputs` names files and folders that are in the checkout after the build.");
}

char *declared_inputs_find_missed(const CellEnv *env, gint64 offset)
{
    g_autoptr(GMappedFile) log = env->job->log ? g_mapped_file_new(env->job->log, FALSE, NULL) : NULL;
    gint64 length = log ? (gint64)g_mapped_file_get_length(log) - offset : 0;
    if (length <= 0)
        return NULL;
    g_auto(GStrv) left_out = input_workspace_list_left_out(env->workspace);
    const char *path = undeclared_input_find(g_mapped_file_get_contents(log) + offset,
                                             (gsize)MIN(length, MAX_SEARCHED_BYTES), left_out);
    const char *project = env->job->source->subdirectory;
    if (path && project && *project)
        path = fs_contains(project, path) ? path + strlen(project) + 1 : NULL;
    return path ? g_utf8_make_valid(path, -1) : NULL;
}
