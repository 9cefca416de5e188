/* What makes a job part of a cell's benchmark, which takes up to four jobs after the cell has passed:
 *
 *   JOB_FETCH      checks the base out into `seed`, and runs its fetch step. The result's manifest has the
 *                  base's source and recipe
 *   JOB_BUILD      runs the build step alone, for the head or for the base, and keeps the workspace
 *   JOB_GPU_TEST   measures the two. Its workspace holds theirs
 *
 * The job's `recipe` is always the head's, so both sides get the same toolchain, image and packages. */
#pragma once

#include "matrix/model/json_codec.h"

/* The workspaces of the two sides. The names are equally long, so that with no sandbox their paths are. */
#define BENCHMARK_BASE "base"
#define BENCHMARK_HEAD "head"

typedef struct {
    gboolean active;
    json_t *checkout; /* for the fetch: the base's CheckoutRequest */
    /* For the fetch, the text to use in place of the base's own recipe. For the base's build, its recipe. */
    char *base_recipe;
    /* For a cell's own build job, which is not `active`: where to save the head's side, or NULL. */
    char *save_to;
} BenchmarkOptions;

json_t *benchmark_options_to_json(const BenchmarkOptions *options);
BenchmarkOptions benchmark_options_from_json(const json_t *json);
void benchmark_options_clear(BenchmarkOptions *options);
