#include "runners/sandbox/check.h"

#include "matrix/model/error.h"
#include "runners/sandbox/restrictions.h"
#include "runners/sandbox/sandbox.h"

#define LAST_RESORT "To run builds with no sandbox, set `sandbox: off` in config.yml"

/* Sets `complaint` if the command, or bubblewrap, fails. Returns FALSE if neither was started. */
static gboolean try_in_sandbox(const char *const *command, char **complaint, GError **error)
{
    g_autoptr(Sandbox) sandbox = sandbox_new(&(SandboxSettings){.enabled = TRUE});
    g_auto(GStrv) line = sandbox_wrap(sandbox, "/", command, error);
    if (!line)
        return FALSE;
    g_autofree char *printed = NULL;
    int status;
    if (!g_spawn_sync(NULL, line, NULL, G_SPAWN_SEARCH_PATH, sandbox_pass_filter, sandbox, NULL, &printed,
                      &status, NULL))
        return heddle_fail(
            error, HEDDLE_ERROR_UNAVAILABLE,
            "no sandbox can be made: bwrap is not on PATH. Install the bubblewrap package. " LAST_RESORT);
    *complaint = status != 0 ? g_strstrip(g_steal_pointer(&printed)) : NULL;
    return TRUE;
}

gboolean sandbox_check(GError **error)
{
    g_autofree char *complaint = NULL;
    if (!try_in_sandbox((const char *[]){"/bin/true", NULL}, &complaint, error))
        return FALSE;
    if (!complaint)
        return TRUE;
    g_auto(Restrictions) restrictions = restrictions_read();
    g_autofree char *advice = restrictions_advise(&restrictions);
    return heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "no sandbox can be made (%s). %s " LAST_RESORT,
                       complaint, advice);
}

gboolean sandbox_allows_namespaces(void)
{
    static const char *const COMMAND[] = {"/usr/bin/unshare", "--map-root-user", "--mount", "--pid",
                                          "--fork",           "/bin/true",       NULL};
    g_autofree char *complaint = NULL;
    return try_in_sandbox(COMMAND, &complaint, NULL) && !complaint;
}
