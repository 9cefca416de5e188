#include "runners/sandbox/sandbox_check.h"

#include "matrix/model/error.h"
#include "runners/sandbox/namespace_restrictions.h"
#include "runners/sandbox/sandbox.h"

#define LAST_RESORT "To run builds with no sandbox, set `sandbox: off` in config.yml"

/* Sets `error_text` if the command or bubblewrap fails. Returns FALSE if neither was started. */
static gboolean try_in_sandbox(const char *const *command, char **error_text, GError **error)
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
    *error_text = status != 0 ? g_strstrip(g_steal_pointer(&printed)) : NULL;
    return TRUE;
}

gboolean sandbox_check(GError **error)
{
    g_autofree char *error_text = NULL;
    if (!try_in_sandbox((const char *[]){"/bin/true", NULL}, &error_text, error))
        return FALSE;
    if (!error_text)
        return TRUE;
    g_auto(NamespaceRestrictions) restrictions = namespace_restrictions_read();
    g_autofree char *advice = namespace_restrictions_advise(&restrictions);
    return heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "no sandbox can be made (%s). %s " LAST_RESORT,
                       error_text, advice);
}

gboolean sandbox_allows_namespaces(void)
{
    static const char *const COMMAND[] = {"/usr/bin/unshare", "--map-root-user", "--mount", "--pid",
                                          "--fork",           "/bin/true",       NULL};
    g_autofree char *error_text = NULL;
    return try_in_sandbox(COMMAND, &error_text, NULL) && !error_text;
}
