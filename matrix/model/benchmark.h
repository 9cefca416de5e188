/* Defines what a cell's `benchmark` step measured: a base commit against the build's own, the head, on one
 * card in one lease. Every figure is a time in seconds. */
#pragma once

#include "matrix/model/used_card.h"

#define STEP_BENCHMARK "benchmark"

#define BENCHMARK_DEFAULT_THRESHOLD 0.03
/* How many pairs of processes, one on each side, a round has. */
#define BENCHMARK_MIN_ROUND_PAIRS 4
#define BENCHMARK_MAX_ROUND_PAIRS 20
/* A cell's outcome lists this many results, without their samples. */
#define BENCHMARKS_IN_SUMMARY 10

/* The most important first. */
typedef enum {
    BENCHMARK_SLOWER,
    BENCHMARK_FAILED, /* in a process of the head */
    BENCHMARK_GONE,   /* only the base has it */
    BENCHMARK_FASTER,
    BENCHMARK_UNCLEAR,
    BENCHMARK_NEW, /* only the head has it */
    BENCHMARK_SAME,
    BENCHMARK_MEASURED, /* no verdict, since the run was not compared */
    BENCHMARK_VERDICT_COUNT,
} BenchmarkVerdict;

typedef enum {
    BENCHMARK_RUN_COMPARED,
    BENCHMARK_RUN_SAME_INPUTS, /* nothing ran, since the step's inputs are byte for byte the base's */
    BENCHMARK_RUN_NO_BASE,     /* this and the next have the head's figures */
    BENCHMARK_RUN_BASE_FAILED, /* the base could not be built or run */
    BENCHMARK_RUN_DISTURBED,   /* the clocks kept differing, or the card was shared */
    BENCHMARK_RUN_FAILED,      /* the head's script failed, or its reports could not be read */
} BenchmarkRunState;

extern const char *const BENCHMARK_VERDICT_NAMES[];
extern const char *const BENCHMARK_RUN_STATE_NAMES[];

/* What one process reported of one benchmark. */
typedef struct {
    char *name;
    double seconds;
    char *failure; /* why it has no time, or NULL */
} BenchmarkFigure;

/* An empty list that owns its BenchmarkFigures. */
GPtrArray *benchmark_figures_new(void);
/* Copies the texts. `failure` may be NULL. */
void benchmark_figures_add(GPtrArray *figures, const char *name, double seconds, const char *failure);

/* A change of time, as a fraction of the base's: 0.05 is 5% slower. NAN where it is not known. */
typedef struct {
    double estimate;
    double low, high; /* the 95% confidence interval */
} TimeChange;

typedef struct BenchmarkResult {
    char *name;
    BenchmarkVerdict verdict;
    char *message; /* why it failed, or NULL */
    /* Doubles, one for each pair of processes, in the order of time. NAN where the process gave none. */
    GArray *base_samples, *head_samples;
    double base, head; /* the medians, or NAN */
    TimeChange change;
} BenchmarkResult;

BenchmarkResult *benchmark_result_new(const char *name);
BenchmarkResult *benchmark_result_copy(const BenchmarkResult *result);
void benchmark_result_free(BenchmarkResult *result);
/* Negative if `a` is the more important. */
int benchmark_result_compare(const BenchmarkResult *a, const BenchmarkResult *b);
/* "slower by 5.1% (4.7% to 5.5%), 1.20 ms -> 1.26 ms". The caller frees it. */
char *benchmark_result_describe(const BenchmarkResult *result);
/* "1.20 ms". The caller frees it. */
char *benchmark_format_time(double seconds);

/* In MHz; 0 if the card does not tell. */
typedef struct {
    gint64 sm, memory;
} CardClocks;

typedef struct {
    CardClocks base, head;
    char *discarded; /* why its samples were not used, or NULL */
} BenchmarkRound;

typedef struct BenchmarkRun {
    BenchmarkRunState state;
    char *reason;      /* why it was not compared, as a sentence; or NULL */
    char *base_commit; /* or NULL */
    UsedCard *card;    /* with its driver; NULL if nothing ran */
    gint64 card_ms;    /* how long the card was held */
    double threshold;  /* 0.03 for 3% */
    int round_pairs;
    int pairs;         /* how many gave the samples */
    GPtrArray *rounds; /* BenchmarkRound */
    /* benchmark_run_judge counts the results and puts the most important first. */
    gint64 counts[BENCHMARK_VERDICT_COUNT];
    GPtrArray *results; /* BenchmarkResult */
} BenchmarkRun;

/* Its state is BENCHMARK_RUN_COMPARED, and its rounds are the shortest. `base_commit` may be NULL. */
BenchmarkRun *benchmark_run_new(const char *base_commit, double threshold);
void benchmark_run_free(BenchmarkRun *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BenchmarkRun, benchmark_run_free)

/* Sets the state, with its reason as a sentence. */
void benchmark_run_set_state(BenchmarkRun *run, BenchmarkRunState state, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
/* Records a round, but none of its samples. `discarded` may be NULL. */
void benchmark_run_add_round(BenchmarkRun *run, CardClocks base, CardClocks head, const char *discarded);
/* Adds the BenchmarkFigures of one process on each side. `base` is NULL if only the head ran. */
void benchmark_run_add_pair(BenchmarkRun *run, const GPtrArray *base, const GPtrArray *head);
/* Whether the run tells how the head compares with its base. `run` may be NULL. */
gboolean benchmark_run_was_compared(const BenchmarkRun *run);
/* How many results it counts but does not list, as in a summary. */
gint64 benchmark_run_count_left_out(const BenchmarkRun *run);
/* "1 slower, 12 same", or the reason why there is no verdict. The caller frees it. */
char *benchmark_run_describe(const BenchmarkRun *run);

json_t *benchmark_result_to_json(const BenchmarkResult *result);
/* The same without the samples. */
json_t *benchmark_result_to_summary_json(const BenchmarkResult *result);
BenchmarkResult *benchmark_result_from_json(const json_t *json);

/* These two give null for NULL. */
json_t *benchmark_run_to_json(const BenchmarkRun *run);
/* The same with only the first BENCHMARKS_IN_SUMMARY results, and no samples. */
json_t *benchmark_run_to_summary_json(const BenchmarkRun *run);
/* Reads either form. NULL unless `json` is an object. */
BenchmarkRun *benchmark_run_from_json(const json_t *json);
