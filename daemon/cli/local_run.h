/* Builds with no daemon. It uses the daemon's scheduler, on a temporary database under runs/ in the home. */
#pragma once

#include "daemon/config/config.h"
#include "daemon/store/build_queue.h"
#include "matrix/model/manifest.h"

typedef struct LocalRun LocalRun;

/* A new, empty folder under runs/. The caller frees the path. */
char *local_run_make_folder(const char *home, GError **error);

/* `base` is a revision for the benchmarks to be measured against, or NULL. `config` must outlive the run. */
LocalRun *local_run_new(const Config *config, const char *url, gboolean no_gpu, const char *base,
                        GError **error);
void local_run_free(LocalRun *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LocalRun, local_run_free)

/* Runs the build, shows its progress, saves its manifests and returns the finished build. Ctrl-C cancels the
 * build. If the build cannot be planned, for example because the recipe is wrong, that is an error. */
Build *local_run_build(LocalRun *run, const BuildRequest *build_request, GError **error);

Store *local_run_store(const LocalRun *run);
const char *local_run_folder(const LocalRun *run);
/* NULL if the cell has no manifest. The caller owns the result. */
Manifest *local_run_manifest(const LocalRun *run, const Cell *cell);
/* The build, with the paths of each cell's log, manifest and artifacts. */
json_t *local_run_to_json(const LocalRun *run, const Build *build);
