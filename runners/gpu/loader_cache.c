#include "runners/gpu/loader_cache.h"

#include <fcntl.h>
#include <unistd.h>

#define LDCONFIG_SECONDS 120

/* ldconfig renames its result into place, so it needs a folder that it can write. */
static const char SCRIPT[] = "/sbin/ldconfig -X -C /dev/shm/cache \"$1\" >&2 && /bin/cat /dev/shm/cache";

typedef struct {
    Sandbox *sandbox;
    int output;
} Child;

static void set_up_child(gpointer context)
{
    const Child *child = context;
    sandbox_pass_filter(child->sandbox);
    dup2(child->output, STDOUT_FILENO);
    alarm(LDCONFIG_SECONDS);
}

void loader_cache_add_folder(Sandbox *sandbox, const char *folder, const char *file)
{
    g_auto(GStrv) line =
        sandbox_wrap(sandbox, "/", (const char *[]){"/bin/sh", "-c", SCRIPT, "sh", folder, NULL}, NULL);
    g_auto(GStrv) environment = sandbox_outer_environment();
    Child child = {sandbox, open(file, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644)};
    if (child.output < 0)
        return;
    int status = 0;
    gboolean made = line &&
                    g_spawn_sync("/", line, environment, G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL,
                                 set_up_child, &child, NULL, NULL, &status, NULL) &&
                    status == 0;
    if (close(child.output) == 0 && made)
        sandbox_mount(sandbox, MOUNT_READ_ONLY, file, "/etc/ld.so.cache");
}
