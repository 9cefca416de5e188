/* Whole cells in the scopes of a project's cache: the result, log and artifacts of each, under the hash of
 * all its inputs. A cache that cannot be read or written only costs time, so nothing here fails. */
#pragma once

#include "matrix/recipe/recipe.h"
#include "runners/job/job.h"

/* What the job's result is kept under in a scope; NULL if it is neither kept nor reused. The caller frees it.
 */
char *result_cache_key(const Job *job, const Recipe *recipe);

/* If the job may reuse a result and there is one, makes it the job's own, with its log and artifacts. */
gboolean result_cache_lookup(const Job *job, const char *key, JobResult *result);
/* Keeps the result in the job's own scope, in place of any earlier one, if the same inputs are bound to give
 * it again. */
void result_cache_store(const Job *job, const char *key, const JobResult *result);
