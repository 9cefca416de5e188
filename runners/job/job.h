/* A job is what a back end runs. Its input is JSON, and its outputs are a log and a JSON result. */
#pragma once

#include "matrix/model/kernel.h"
#include "matrix/model/manifest.h"
#include "matrix/plan/inventory.h"
#include "runners/job/benchmark_options.h"
#include "runners/job/publish_options.h"
#include "runners/sandbox/sandbox.h"

/* The first three also serve a cell's benchmark; see benchmark_options.h. */
typedef enum {
    JOB_FETCH,    /* the recipe's fetch step, in the seed itself */
    JOB_BUILD,    /* a cell's build and test steps, in a copy of the seed */
    JOB_GPU_TEST, /* a cell's gpu_test, in the workspace that its build job left */
    JOB_PUBLISH,  /* a build's publish step, in a copy of the seed */
} JobKind;

typedef struct {
    gint64 memory; /* bytes */
    gint64 time;   /* seconds */
    gint64 log;    /* bytes */
    int processes; /* of one step, with threads */
} JobLimits;

/* How a job uses its project's cache. */
typedef struct {
    char *folder; /* the project's cache folder */
    gint64 size;  /* the most bytes that the cache may hold; with 0 nothing is kept or reused */
    GStrv scopes; /* `scopes` and `writes` come from cache_scopes_choose */
    gboolean writes;
    /* If these are FALSE, results are still stored, and replace the earlier ones. */
    gboolean reuse_compiles, reuse_cells;
    ReuseOrigin self; /* the origin that a later cell reports if it reuses this result */
    /* Set if `folder` is one that a pool's nodes share: the project's cache folder on this node. */
    char *node_folder;
} CacheOptions;

/* The members after `skip_tests` are only for a JOB_GPU_TEST. */
typedef struct {
    gboolean skip_tests; /* gpu_test is to be skipped */
    GStrv cards;         /* the UUIDs to lease; with none, the job only looks for an earlier pass */
    GStrv allowed;       /* as Config.allowed_gpus */
    json_t *passes;      /* on a node, the result of gpu_result_cache_find; else NULL */
    json_t *built;       /* the build job's result */
    char *home;          /* where the quarantine is kept */
    /* These identify the lease's holder. */
    char *store;
    gint64 build, cell;
} GpuOptions;

void gpu_options_clear(GpuOptions *options);

typedef struct {
    JobKind kind;
    char *recipe;         /* the recipe's text */
    Inventory *inventory; /* as inventory_for_cell gives it */
    Source *source;
    Axes *axes;      /* for a fetch job, the axes of the cell whose toolchain it uses */
    char *seed;      /* see workspace.h */
    char *seed_from; /* for a fetch that is one of several, the checkout to copy into `seed` first */
    char *workspace; /* a folder that the job makes, and removes unless it has a next action */
    char *log;       /* appended to, so that an attempt that was cut short stays in it */
    char *artifacts; /* the folder that artifacts are copied to */
    SandboxSettings sandbox;
    JobLimits limits;
    int cores;
    GStrv secrets; /* "NAME=VALUE", for all steps; see secrets.h */
    /* Anyone may have written the commit, so it must write nothing that other builds read. */
    gboolean untrusted;
    CacheOptions cache;
    GpuOptions gpu;
    PublishOptions publish;
    BenchmarkOptions benchmark;
} Job;

json_t *job_to_json(const Job *job);
Job *job_from_json(const json_t *json);
void job_free(Job *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Job, job_free)

/* The name of the step that a JOB_GPU_TEST runs. */
const char *job_gpu_step_name(const Job *job);
/* The deadline of a job that starts now, on the monotonic clock. */
gint64 job_deadline(const Job *job);

/* What must happen after a job. Unless it is NEXT_NOTHING, the job keeps its workspace. */
typedef enum {
    NEXT_NOTHING,
    /* The GPU tests must still run: the cell is built, or another program took its cards first. */
    NEXT_GPU_TEST,
    /* A card failed during the tests; the outcome is final unless they can run on other cards. */
    NEXT_RETRY_ON_OTHER_CARDS,
    /* Only a job in a pool gives these two. Its error is final unless the job can run elsewhere. The answer's
     * "node" names the node that the job had, if any. */
    NEXT_RETRY_ON_OTHER_NODE, /* the node was lost, taken away or unusable */
    NEXT_RETRY_IN_OTHER_POOL, /* the pool gave the job no node */
} NextAction;

typedef struct {
    Outcome outcome;
    Manifest *manifest;  /* NULL if nothing was built */
    KernelList *kernels; /* NULL if nothing was built */
    /* The tests that come before those of the outcome, or NULL; see packed_tests.h. */
    json_t *packed_tests;
    json_t *gpu_record; /* from a node, for gpu_result_cache_store; else NULL */
    NextAction next_action;
    gint64 next_line; /* the log's next line number, after a build job with a next action */
} JobResult;

/* Copies the outcome's final state, signature and cards into the manifest. */
void job_result_finalize_manifest(JobResult *result);
/* Marks a built cell that has no card as passed, and writes the reason in the log. */
void job_result_skip_gpu_test(JobResult *result, const Job *job, const char *reason);
NextAction job_result_peek_next_action(const json_t *json);

json_t *job_result_to_json(const JobResult *result);
/* Fills a result that has not been initialised. */
void job_result_from_json(JobResult *result, const json_t *json);
void job_result_clear(JobResult *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(JobResult, job_result_clear)
