/* Computes the keys of a project's cache, which are hashes of everything that decides a result. The caller
 * frees each key. */
#pragma once

#include "matrix/recipe/recipe.h"
#include "runners/job/job.h"

/* A hash of what every compile of the job depends on: the locked toolchain, the machine's tools and headers,
 * and the memory limit. */
char *cache_key_of_compiles(const Job *job);
/* A hash of everything that a cell depends on. NULL if that cannot be determined. */
char *cache_key_of_cell(const Job *job, const Recipe *recipe);
/* For a GPU job whose step has `inputs`: a hash of those, and of all else that the project gives the step. */
char *cache_key_of_gpu_test(const Job *job);
/* A hash of what the machine gives that step, apart from the cards. NULL if that cannot be determined. */
char *cache_key_of_machine(const Job *job);
