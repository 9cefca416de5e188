/* Hashes of what decides a result, by which a project's cache is keyed. The caller frees each. */
#pragma once

#include "runners/job/job.h"

/* Of what every compile of the job depends on: its locked toolchain, the machine's tools and headers, and its
 * memory limit. */
char *cache_key_of_compiles(const Job *job);
/* Of all that a cell depends on. NULL if that cannot be told. */
char *cache_key_of_cell(const Job *job, gboolean has_fetch);

/* Notes in the seed what its fetch step has left there, for cache_key_of_cell. Reads every file. */
void cache_key_record_fetch(const char *seed);
