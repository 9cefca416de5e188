/* A project's cache on disk: the folders of its scopes, which of them are in use, and what must go. A cache
 * that cannot be tidied only takes room, so nothing here fails. These block. */
#pragma once

#include "runners/job/job.h"

#define CACHE_SCOPES "scopes"
/* In each scope. */
#define CACHE_COMPILES "compiles"
#define CACHE_CELLS "cells"

/* Of a cache's size. The rest is for whole cells. */
#define CACHE_PERCENT_FOR_COMPILES 75

/* The path of a part of one of the job's scopes. The caller frees it. */
char *cache_folder_path(const CacheOptions *options, const char *scope, const char *part);

/* Marks the job's scopes as used now, and keeps them from being removed until the array is freed. */
GArray *cache_folder_lock(const CacheOptions *options);

/* Removes the scopes that have long been unused, those of `ended_refs` (which may be NULL), and results that
 * lie in no scope. It leaves a scope that a job has locked. */
void cache_folder_prune(const char *folder, GStrv ended_refs);
/* For a machine that is not told when a project is deleted. Prunes each project's folder in `caches`, and
 * takes even the default branch's scope from one that has not been built for a month. */
void cache_folder_prune_all(const char *caches);
/* Removes the compiles that were used longest ago, until those of all scopes together fit. */
void cache_folder_trim(const CacheOptions *options);
