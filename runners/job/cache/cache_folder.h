/* Manages a project's cache on disk: locks the folders of its scopes, and removes old entries. A failed
 * clean-up only wastes disk space, so these functions report no errors. They block. */
#pragma once

#include "runners/job/job.h"

#define CACHE_SCOPES "scopes"
#define CACHE_BRANCHES "branches"
/* The subfolders of each scope. */
#define CACHE_COMPILES "compiles"
#define CACHE_CELLS "cells"

/* The share of a cache's size that is for compiles. The rest is for the results of whole cells. */
#define CACHE_PERCENT_FOR_COMPILES 75

/* The path of `part` in one of the job's scopes. The caller frees it. */
char *cache_folder_path(const CacheOptions *options, const char *scope, const char *part);
/* The path of a branch's record (see cache_generation.h). `ref` is in full. The caller frees the path. */
char *cache_folder_record_path(const char *folder, const char *ref);

/* Marks the job's scopes as used now, and keeps them from being removed until the array is freed. */
GArray *cache_folder_lock(const CacheOptions *options);

/* Removes the scopes that have long been unused, the scopes and records of `ended_refs` (which may be NULL),
 * and results that are in no scope. Skips a scope that a job has locked. */
void cache_folder_prune(const char *folder, GStrv ended_refs);
/* Prunes each project's folder in `caches`, for a machine that is not told when a project is deleted. If a
 * project has not been built for a month, its default branch's scope is removed too. */
void cache_folder_prune_all(const char *caches);
/* Removes the least recently used compiles, until the compiles of all scopes together fit the size limit. */
void cache_folder_trim(const CacheOptions *options);
