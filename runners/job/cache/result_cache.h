/* Caches the results of whole cells. An entry holds a cell's result, log and artifacts, under the hash of all
 * the cell's inputs. A cache that cannot be read or written only costs time, so these functions report no
 * errors. */
#pragma once

#include "matrix/recipe/recipe.h"
#include "runners/job/job.h"

/* The key of the job's result within a scope, or NULL if the result is neither stored nor reused. The caller
 * frees it. */
char *result_cache_key(const Job *job, const Recipe *recipe);

/* If the job may reuse a result and the cache has one, fills `result` and restores the log and artifacts. */
gboolean result_cache_lookup(const Job *job, const char *key, JobResult *result);
/* Stores the result in the job's own scope, replacing any earlier entry, if the same inputs are certain to
 * give the same result. A job with no scope of its own only removes the result that its own supersedes.
 * `started` is g_get_real_time from before the cell was set up. */
void result_cache_store(const Job *job, const char *key, gint64 started, const JobResult *result);
