/* Builds with no daemon: the same scheduler, on a database of its own under runs/ in the home. */
#pragma once

#include "daemon/config/config.h"
#include "daemon/store/build_queue.h"

typedef struct LocalRun LocalRun;

/* A new, empty folder under runs/. The caller frees the path. */
char *local_run_make_folder(const char *home, GError **error);

/* The configuration must outlive it. */
LocalRun *local_run_new(const Config *config, const char *url, gboolean no_gpu, GError **error);
void local_run_free(LocalRun *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LocalRun, local_run_free)

/* Returns the finished build, showing progress meanwhile, and saves its manifests. Ctrl-C cancels it. What
 * keeps it from being planned, such as a wrong recipe, is an error. */
Build *local_run_build(LocalRun *run, const BuildRequest *build_request, GError **error);

const char *local_run_folder(const LocalRun *run);
/* NULL if the cell has none. The caller owns it. */
json_t *local_run_manifest(const LocalRun *run, const Cell *cell);
/* The build, with the paths of each cell's log, manifest and artifacts. */
json_t *local_run_to_json(const LocalRun *run, const Build *build);
