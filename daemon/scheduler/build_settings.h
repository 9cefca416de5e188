/* Derives the settings of a build's checkout, jobs and cache from the configuration, the project and the
 * build request. The returned structs borrow from the arguments. `interactive` is as in SchedulerSettings. */
#pragma once

#include "daemon/config/config.h"
#include "daemon/store/build_queue.h"
#include "daemon/store/projects.h"
#include "runners/job/job.h"
#include "runners/job/prepare/prepare.h"

/* The caller sets the mirrors and the seed. */
PrepareRequest build_settings_prepare_request(const Config *config, const Project *project,
                                              const BuildRequest *build_request, gboolean interactive);
/* The job has the limits of the cell with these axes, or with NULL those of a fetch. The caller sets the
 * kind, the axes, the folders and the cores. */
Job build_settings_job(const Config *config, const Prepared *prepared, const Axes *axes,
                       gboolean interactive);

/* The caller owns what the next functions return. A fork's commit is fetched into separate mirrors, which
 * other builds do not read. */
char *build_settings_mirrors(const Config *config, const Project *project, const BuildRequest *build_request,
                             gboolean interactive);
/* The full ref of the default branch, if the request names no ref and an admin has set a default. Otherwise
 * NULL. */
char *build_settings_default_ref(const Project *project, const BuildRequest *build_request);
/* The caller frees `folder` and `scopes`, and sets `self`. `ref` is the full ref that the build is credited
 * to, or NULL. */
CacheOptions build_settings_cache(const Config *config, const Project *project,
                                  const BuildRequest *build_request, const Prepared *prepared,
                                  const char *ref, gboolean interactive);
GStrv build_settings_secrets(Store *store, gint64 project, const Prepared *prepared, gboolean interactive,
                             GError **error);
