/* Keeps performance regressions up to date, and accepts them. */
#pragma once

#include "daemon/service/history.h"

/* Call this when a build of the branch, or another build of one of its commits, has finished. `branch` is a
 * name without refs/heads/. */
void performance_update_branch(History *history, const char *branch, gint64 build);

/* The same in three steps, so that the second, which is long, can be in a transaction that only reads. */
typedef struct PerformanceJudgement PerformanceJudgement;

/* Returns NULL if there is nothing to judge. The judgement borrows from the history. */
PerformanceJudgement *performance_judgement_load(History *history, const char *branch, gint64 build);
void performance_judgement_run(PerformanceJudgement *judgement, History *history);
/* Returns FALSE, and saves nothing, if the branch's builds or the regressions have changed since the first
 * step. */
gboolean performance_judgement_save(const PerformanceJudgement *judgement, History *history);
void performance_judgement_free(PerformanceJudgement *judgement);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PerformanceJudgement, performance_judgement_free)

/* Whether one of the Cells has anything to judge. */
gboolean performance_has_figures(const GPtrArray *cells);

/* `by` is the name of a token. A regression that is accepted already stays as it is. */
gboolean performance_accept(Store *store, gint64 id, const char *by, GError **error);
