#include "runners/sandbox/check.h"

#include "matrix/model/error.h"
#include "runners/sandbox/sandbox.h"

static const char *likely_fix(void)
{
    g_autofree char *restricted = NULL;
    g_file_get_contents("/proc/sys/kernel/apparmor_restrict_unprivileged_userns", &restricted, NULL, NULL);
    if (restricted && restricted[0] == '1')
        return "AppArmor restricts user namespaces here: give bwrap a profile that allows them, or run "
               "`sysctl kernel.apparmor_restrict_unprivileged_userns=0`";
    return "It needs unprivileged user namespaces: see `sysctl user.max_user_namespaces`, and in a "
           "container its seccomp profile";
}

gboolean sandbox_check(GError **error)
{
    static const char LAST_RESORT[] = "To run builds with no sandbox, set `sandbox: off` in config.yml";
    g_autoptr(Sandbox) sandbox = sandbox_new(&(SandboxSettings){.enabled = TRUE});
    g_auto(GStrv) line = sandbox_wrap(sandbox, "/", (const char *[]){"/bin/true", NULL}, error);
    if (!line)
        return FALSE;
    g_autofree char *complaint = NULL;
    int status;
    if (!g_spawn_sync(NULL, line, NULL, G_SPAWN_SEARCH_PATH, sandbox_pass_filter, sandbox, NULL, &complaint,
                      &status, NULL))
        return heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE,
                           "no sandbox can be made: bwrap is not on PATH. Install the bubblewrap package. %s",
                           LAST_RESORT);
    if (status != 0)
        return heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "no sandbox can be made (%s). %s. %s",
                           g_strstrip(complaint), likely_fix(), LAST_RESORT);
    return TRUE;
}
