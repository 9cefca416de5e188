/* The terms on which a build runs, from the operator's settings, the project and the order. What these return
 * borrows from their arguments. `interactive` is as in SchedulerSettings. */
#pragma once

#include "daemon/config/config.h"
#include "daemon/store/build_queue.h"
#include "daemon/store/projects.h"
#include "runners/job/job.h"
#include "runners/job/prepare.h"

/* Leaves the mirrors and the seed to the caller. */
PrepareRequest build_settings_prepare_request(const Config *config, const Project *project,
                                              const BuildRequest *build_request, gboolean interactive);
/* Leaves the kind, the axes, the folders and the cores to the caller. */
Job build_settings_job(const Config *config, const Prepared *prepared, gboolean interactive);

/* The caller owns what these return. A fork's commit is fetched into mirrors that no other build reads. */
char *build_settings_mirrors(const Config *config, const Project *project, const BuildRequest *build_request,
                             gboolean interactive);
/* The default branch in full, for an order that names no ref, if an admin has set it. Otherwise NULL. */
char *build_settings_default_ref(const Project *project, const BuildRequest *build_request);
/* Of these terms, the folder and the scopes. Leaves `self` to the caller. `ref` is the one that the build is
 * credited to, in full, or NULL. */
CacheOptions build_settings_cache(const Config *config, const Project *project,
                                  const BuildRequest *build_request, const Prepared *prepared,
                                  const char *ref, gboolean interactive);
GStrv build_settings_secrets(Store *store, gint64 project, const Prepared *prepared, gboolean interactive,
                             GError **error);
