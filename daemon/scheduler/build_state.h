/* What open_build.c and build_jobs.c share, and nothing else sees. */
#pragma once

#include "daemon/scheduler/lineup.h"
#include "daemon/scheduler/open_build.h"
#include "daemon/store/projects.h"
#include "matrix/plan/order.h"
#include "runners/job/prepare.h"

struct OpenBuild {
    const Workshop *workshop;
    Store *store;
    gint64 id, project;
    gboolean background;
    char *folder, *seed;
    CacheTerms cache;
    Forecasts *forecasts;

    Child *preparation; /* while it runs */
    Project *settings;  /* its project, and its order, as they were when that began */
    Order *order;
    Prepared *prepared;
    GStrv secrets;
    GError *refusal;        /* why it could not be prepared */
    Source *refused_source; /* if it got as far as the checkout */

    Build *planned; /* as it was stored then; owns the waiting cells */
    Lineup *waiting;
    gboolean needs_fetch;
    GPtrArray *jobs;      /* RunningJob: those that hold a slot, or a place in a pool */
    GPtrArray *gpu_turns; /* RunningJob */

    char *cancel_reason;
    gboolean abandoned;
};

void open_build_tell(const OpenBuild *open, ChangeKind kind, gint64 cell, const GError *error);
/* Abandons it, and tells why. */
void open_build_run_into_trouble(OpenBuild *open, const GError *error);
/* For a checkout or a fetch that gave no answer. If its worker died, the seed may be half made, so the build
 * is abandoned, to begin again, while it has attempts left. */
void open_build_survive_death(OpenBuild *open, const GError *failure);
gboolean open_build_is_stopping(const OpenBuild *open);
void open_build_stop_jobs(const OpenBuild *open);
