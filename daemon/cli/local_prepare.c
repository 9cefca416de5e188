#include "daemon/cli/local_prepare.h"

#include "daemon/cli/local_run.h"
#include "daemon/scheduler/build_settings.h"
#include "daemon/store/projects.h"
#include "runners/job/workspace.h"

LocalPrepare *local_prepare_new(const Config *config, const char *url, const BuildRequest *build_request,
                                GError **error)
{
    char *folder = local_run_make_folder(config->home, error);
    if (!folder)
        return NULL;
    g_autoptr(LocalPrepare) local = g_new0(LocalPrepare, 1);
    local->folder = folder;
    local->seed = g_build_filename(local->folder, "seed", NULL);
    g_autofree char *mirrors = build_settings_mirrors(config, NULL, build_request, TRUE);
    PrepareRequest request =
        build_settings_prepare_request(config, &(Project){.url = (char *)url}, build_request, TRUE);
    request.checkout.mirrors = mirrors;
    request.seed = local->seed;
    return (local->prepared = prepare(&request, NULL, error)) ? g_steal_pointer(&local) : NULL;
}

void local_prepare_free(LocalPrepare *local)
{
    workspace_remove(local->folder);
    g_clear_pointer(&local->prepared, prepared_free);
    g_free(local->folder);
    g_free(local->seed);
    g_free(local);
}
