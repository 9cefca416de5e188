#include "matrix/model/error.h"
#include "runners/job/env/wrapper_dir.h"
#include "runners/job/execute/execute.h"

#include <sys/wait.h>
#include <unistd.h>

/* Runs the command on a terminal of its own, so that nothing in the sandbox can type into the user's
 * terminal. */
static GStrv on_new_terminal(GStrv line)
{
    g_autoptr(GString) command = g_string_new("exec");
    for (; *line; line++) {
        g_autofree char *quoted = g_shell_quote(*line);
        g_string_append_printf(command, " %s", quoted);
    }
    return g_strdupv(
        (char *[]){"script", "--quiet", "--return", "--command", command->str, "/dev/null", NULL});
}

static void leave_terminal(gpointer sandbox)
{
    sandbox_pass_filter(sandbox);
    setsid();
}

int job_open_shell(const Job *job, const Recipe *recipe, GError **error)
{
    const Image *image = job->inventory->image;
    if (image && image->setup_failure) {
        heddle_fail(
            error, HEDDLE_ERROR_UNAVAILABLE,
            "the setup of the image %s failed, so the cell has no sandbox; leave out --shell to see why",
            image->reference);
        return -1;
    }
    g_autoptr(CellEnv) env = cell_env_new(job, recipe, job->axes, job->seed, error);
    if (!env)
        return -1;
    g_autofree char *script =
        g_strconcat("#!/bin/bash\nset -eo pipefail\n", recipe->build ? recipe->build : "", NULL);
    const char *terminal = g_getenv("TERM");
    cell_env_set_variable(env, "TERM", terminal ? terminal : "dumb");
    g_auto(GStrv) command = wrapper_dir_write_file(env, "bin/heddle-build", script, error)
                                ? cell_env_command(env, NULL, NULL, error)
                                : NULL;
    if (!command)
        return -1;

    gboolean interactive = isatty(STDIN_FILENO);
    g_auto(GStrv) wrapped = sandbox_wrap(env->sandbox, env->project, (const char *const *)command, error);
    if (!wrapped)
        return -1;
    g_auto(GStrv) line = interactive ? on_new_terminal(wrapped) : g_strdupv(wrapped);
    g_auto(GStrv) environment = sandbox_outer_environment();
    int status;
    if (!g_spawn_sync(NULL, line, environment, G_SPAWN_SEARCH_PATH | G_SPAWN_CHILD_INHERITS_STDIN,
                      interactive ? sandbox_pass_filter : leave_terminal, env->sandbox, NULL, NULL, &status,
                      error))
        return -1;
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
