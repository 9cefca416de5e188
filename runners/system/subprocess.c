#include "runners/system/subprocess.h"

#include "matrix/model/error.h"
#include "runners/system/proxy_variables.h"

#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

#define USUAL_SECONDS 120

/* Both settings outlast exec. */
static void bind_to_parent(gpointer seconds)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    alarm(GPOINTER_TO_UINT(seconds));
}

gboolean subprocess_capture(const char *const *argv, char **environment, unsigned seconds, char **output,
                            GError **error)
{
    g_autofree char *error_output = NULL;
    g_autoptr(GError) problem = NULL;
    int status = 0;
    /* After `sudo -u`, this user may have no access to the current folder, and micromamba cannot work in such
     * a folder. */
    g_autofree char *current = g_get_current_dir();
    if (g_spawn_sync(access(current, X_OK) == 0 ? NULL : "/", (char **)argv, environment, G_SPAWN_DEFAULT,
                     bind_to_parent, GUINT_TO_POINTER(seconds), output, &error_output, &status, &problem) &&
        g_spawn_check_wait_status(status, &problem))
        return TRUE;

    g_autofree char *printed =
        g_strstrip(g_strconcat("", error_output && *error_output ? error_output : *output, NULL));
    proxy_variables_mask(&printed);
    return heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "%s failed: %s", argv[0],
                       *printed ? printed : problem->message);
}

char *subprocess_run_with(const char *const *argv, char **environment, unsigned seconds, GError **error)
{
    g_autofree char *output = NULL;
    return subprocess_capture(argv, environment, seconds, &output, error) ? g_steal_pointer(&output) : NULL;
}

char *subprocess_run(const char *const *argv, GError **error)
{
    char *bare[] = {"PATH=/usr/local/bin:/usr/bin:/bin", "LC_ALL=C", NULL};
    return subprocess_run_with(argv, bare, USUAL_SECONDS, error);
}
