#include "runners/system/program.h"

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

char *program_run_with(const char *const *argv, char **environment, unsigned seconds, GError **error)
{
    g_autofree char *output = NULL;
    g_autofree char *complaints = NULL;
    g_autoptr(GError) problem = NULL;
    int status = 0;
    /* After `sudo -u`, the current folder may be closed to us, and micromamba cannot work in such a one. */
    g_autofree char *current = g_get_current_dir();
    if (g_spawn_sync(access(current, X_OK) == 0 ? NULL : "/", (char **)argv, environment, G_SPAWN_DEFAULT,
                     bind_to_parent, GUINT_TO_POINTER(seconds), &output, &complaints, &status, &problem) &&
        g_spawn_check_wait_status(status, &problem))
        return g_steal_pointer(&output);

    g_autofree char *said =
        g_strstrip(g_strconcat("", complaints && *complaints ? complaints : output, NULL));
    proxy_variables_mask(&said);
    heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "%s failed: %s", argv[0], *said ? said : problem->message);
    return NULL;
}

char *program_run(const char *const *argv, GError **error)
{
    char *bare[] = {"PATH=/usr/local/bin:/usr/bin:/bin", "LC_ALL=C", NULL};
    return program_run_with(argv, bare, USUAL_SECONDS, error);
}
