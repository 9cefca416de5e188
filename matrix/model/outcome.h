/* Defines the outcome of a cell, which a job reports and the store keeps. */
#pragma once

#include "matrix/model/artifact.h"
#include "matrix/model/kernel.h"
#include "matrix/model/observations.h"
#include "matrix/model/test_result.h"
#include "matrix/model/used_card.h"

typedef enum {
    CELL_QUEUED,
    CELL_RUNNING,
    CELL_PASSED,
    CELL_FAILED,      /* the project is broken */
    CELL_ERROR,       /* we could not find out */
    CELL_UNSUPPORTED, /* NVIDIA does not offer the combination */
    CELL_CANCELLED,
} CellState;

/* How far the device code got, weakest first. */
typedef enum {
    EVIDENCE_NONE,
    EVIDENCE_PARTIAL, /* only some of it is what the label says; the cell's reason says which */
    EVIDENCE_LINK_CHECKED,
    EVIDENCE_COMPILED,
    EVIDENCE_RAN_JIT,
    EVIDENCE_RAN,
} Evidence;

typedef enum {
    STEP_PASSED,
    STEP_FAILED,
    STEP_SKIPPED, /* could not run here; `reason` says why */
    STEP_STOPPED, /* cut short by a cancellation or by an error of ours */
} StepState;

extern const char *const CELL_STATE_NAMES[];
extern const char *const EVIDENCE_NAMES[];
extern const char *const STEP_STATE_NAMES[];

#define STEP_SETUP "setup"
#define STEP_FETCH "fetch"
#define STEP_BUILD "build"
#define STEP_TEST "test"
#define STEP_GPU_TEST "gpu_test"
#define STEP_PUBLISH "publish"

/* The earlier cell whose result was reused. */
typedef struct {
    gint64 build; /* 0 for none */
    gint64 cell;
    char *run; /* the folder of the `heddle run` that built it; NULL if a daemon did */
} ReuseOrigin;

/* "build 12", or the run's folder; NULL for none. The caller frees it. */
char *reuse_origin_describe(const ReuseOrigin *origin);
json_t *reuse_origin_to_json(const ReuseOrigin *origin);
ReuseOrigin reuse_origin_from_json(const json_t *json);

typedef struct {
    char *name;
    StepState state;
    char *reason;
    gint64 duration_ms;
    gint64 line; /* where it starts in the log */
    int retries; /* how often it was run again after a failure */
    /* How many of its tests ended in each TestState. All 0 unless it has reports. */
    gint64 tests[TEST_SKIPPED + 1];
    CaseCounts counted;      /* by the test runners in its last run, with or without reports */
    CardUse card_use;        /* in its last run */
    ReuseOrigin reused_from; /* if it did not run, since an earlier pass with the same `inputs` stands */
} Step;

/* One architecture of a fat cell. When the fat build fails, each is built singly to give these. */
typedef struct {
    char *sm;
    CellState state;
    Evidence evidence;
    char *signature; /* of its first failure, or NULL */
} ArchOutcome;

/* How many compiles were hits and misses in the compiler cache, and how many could not be cached. */
typedef struct {
    gint64 hits, misses, uncacheable;
} CacheCounts;

/* The lists are never NULL. */
typedef struct {
    CellState state;
    char *reason;
    Evidence evidence;
    GPtrArray *steps;         /* Step: those that were reached, in order */
    GPtrArray *failures;      /* Failure, root cause first */
    GPtrArray *artifacts;     /* Artifact */
    GPtrArray *architectures; /* ArchOutcome; empty unless the cell is fat */
    GPtrArray *tests;         /* TestResult; a step with no reports is one test, named like the step */
    GPtrArray *cards;         /* UsedCard */
    gint64 peak_memory;       /* bytes, over all its processes */
    CacheCounts cache;
    gboolean in_image;          /* its root was not the machine's own system */
    KernelCounts kernel_counts; /* set when the cell is saved; a job reports the list itself */
    ReuseOrigin reused_from;    /* if it was not built again */
    /* Of the run that gave the failures; NULL if Heddle 0.1.0 stored them. */
    StepObservations *observations;
    /* NULL unless it reached a `benchmark` step. A stored cell has only the summary. */
    struct BenchmarkRun *benchmarks;
} Outcome;

void outcome_init(Outcome *outcome, CellState state);
void outcome_clear(Outcome *outcome);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Outcome, outcome_clear)

/* Sets the state, with its reason as a sentence. */
void outcome_set_state(Outcome *outcome, CellState state, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* Each returns the new entry, which the outcome owns. */
Step *outcome_add_step(Outcome *outcome, const char *name, StepState state);
Artifact *outcome_add_artifact(Outcome *outcome, const char *path, const char *sha256, gint64 size);
ArchOutcome *outcome_add_architecture(Outcome *outcome, const char *sm, CellState state, Evidence evidence);
void outcome_add_card(Outcome *outcome, const UsedCard *card);
/* NULL if the step was not reached. */
const Step *outcome_find_step(const Outcome *outcome, const char *name);

/* The first of its failures, or NULL. */
const Failure *outcome_root_cause(const Outcome *outcome);
/* Whether the step has failures, and every one is a failed assertion in a test. A failed assertion lets
 * the other tests run; a crash or a timeout may not. */
gboolean outcome_only_assertions_failed(const Outcome *outcome, const char *step);
/* Whether only flaky tests gave this failure. Such a failure is not a regression. */
gboolean outcome_failure_is_flaky(const Outcome *outcome, const Failure *failure);

gboolean cell_state_is_final(CellState state);

/* As a job reports it and the store keeps it. */
json_t *outcome_to_json(const Outcome *outcome);
/* As users see it: without the observations and the origins of the failures. */
json_t *outcome_to_public_json(const Outcome *outcome);
/* Fills an outcome that has not been initialised. */
void outcome_from_json(Outcome *outcome, const json_t *json);
