/* What a back end runs: a JSON job goes in, and a log and a JSON result come out. */
#pragma once

#include "matrix/model/outcome.h"
#include "matrix/model/source.h"
#include "matrix/plan/inventory.h"
#include "runners/sandbox/sandbox.h"

typedef enum {
    JOB_FETCH,    /* the recipe's fetch step, in the seed itself */
    JOB_BUILD,    /* a cell's build and test steps, in a copy of the seed */
    JOB_GPU_TEST, /* its gpu_test, in the workspace that that job left */
} JobKind;

typedef struct {
    gint64 memory; /* bytes */
    gint64 time;   /* seconds */
    gint64 log;    /* bytes */
    int processes; /* of one step, with threads */
} JobLimits;

/* What a project's jobs keep for later ones. */
typedef struct {
    char *folder; /* the project's own */
    gint64 size;  /* the most bytes that it may hold; with 0 nothing is kept or reused */
    GStrv scopes; /* as cache_scopes_choose gives them, with `writes` */
    gboolean writes;
    /* Without these, results are still kept, in place of the earlier ones. */
    gboolean reuse_compiles, reuse_cells;
    ReuseOrigin self; /* what a cell that reuses this one says that it came from */
} CacheOptions;

/* The members after `waived` are for a JOB_GPU_TEST. */
typedef struct {
    gboolean skip_tests; /* gpu_test is to be skipped */
    GStrv cards;         /* the UUIDs to lease */
    json_t *built;       /* the build job's result */
    char *home;          /* where the quarantine is kept */
    /* What the lease is signed with. */
    char *store;
    gint64 build, cell;
} GpuOptions;

typedef struct {
    JobKind kind;
    char *recipe; /* its text */
    Inventory *inventory;
    Source *source;
    Axes *axes;      /* for a fetch, those of the cell that lends it a toolchain */
    char *seed;      /* see workspace.h */
    char *workspace; /* a folder that the job makes, and removes unless it has a sequel */
    char *log;       /* appended to, so that an attempt that was cut short stays in it */
    char *artifacts; /* the folder that they are copied to */
    SandboxSettings sandbox;
    JobLimits limits;
    int cores;
    GStrv secrets; /* "NAME=VALUE", for all steps; see secrets.h */
    gboolean
        untrusted; /* anyone may have written the commit, so it must write nothing that other builds read */
    CacheOptions cache;
    GpuOptions gpu;
} Job;

json_t *job_to_json(const Job *job);
Job *job_from_json(const json_t *json);
void job_free(Job *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Job, job_free)

/* For a job that starts now, on the monotonic clock. */
gint64 job_deadline(const Job *job);

/* What must follow a job. With any, the workspace is left as it is. */
typedef enum {
    NEXT_NOTHING,
    NEXT_GPU_TEST, /* the GPU tests are still to run: the cell is built, or its cards were taken first */
    NEXT_RETRY_ON_OTHER_CARDS, /* a card failed under them; the outcome stands unless they can run elsewhere
                                */
    /* These two come from a pool, with an error that stands unless the job can run elsewhere. The answer's
     * "node" is the one that it had, if any. */
    NEXT_RETRY_ON_OTHER_NODE, /* the node was lost, taken away or unfit */
    NEXT_RETRY_IN_OTHER_POOL, /* the pool gave it none */
} NextAction;

typedef struct {
    Outcome outcome;
    json_t *manifest; /* NULL if nothing was built */
    NextAction next_action;
    gint64 next_line; /* of the log, after a build job with a sequel */
} JobResult;

/* Makes the manifest say how the outcome ended, and on which cards. */
void job_result_finalize_manifest(JobResult *result);
/* Passes a cell that is built and has no card, and says why in the log. */
void job_result_skip_gpu_test(JobResult *result, const char *log, const char *reason);
NextAction job_result_peek_next_action(const json_t *json);

json_t *job_result_to_json(const JobResult *result);
/* Fills a result that has not been initialised. */
void job_result_from_json(JobResult *result, const json_t *json);
void job_result_clear(JobResult *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(JobResult, job_result_clear)
