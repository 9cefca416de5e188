#include "runners/sandbox/sandbox_check.h"

#include "matrix/model/error.h"
#include "runners/sandbox/namespace_restrictions.h"
#include "runners/sandbox/sandbox.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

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

/* The flags are those of runners/shim/file_observer.c. */
static gboolean add_listener(void)
{
    struct sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                   SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_TSYNC_ESRCH,
                   &(struct sock_fprog){1, &allow}) >= 0;
}

gboolean sandbox_allows_observing(void)
{
    pid_t child = fork();
    if (child == 0)
        _exit(add_listener() ? raise(SIGSTOP) : 1);
    int status = 0;
    if (child < 0 || waitpid(child, &status, WUNTRACED) != child || !WIFSTOPPED(status))
        return FALSE;
    struct iovec any_memory = {&status, sizeof status};
    gboolean readable = process_vm_readv(child, &any_memory, 1, &any_memory, 1, 0) > 0;
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
    return readable;
}
