#include "runners/job/steps/benchmark_step.h"

#include "matrix/model/each.h"
#include "matrix/verdict/benchmark_verdict.h"
#include "runners/gpu/sharing_monitor.h"
#include "runners/job/env/gpu_access.h"
#include "runners/job/steps/benchmark_process.h"

#define MAX_DISCARDED_ROUNDS 3
#define MAX_RESULTS_LOGGED 200

typedef enum {
    SIDE_HEAD,
    SIDE_BASE,
    SIDE_COUNT,
} Side;

static const char *const SIDE_NAMES[] = {BENCHMARK_HEAD, BENCHMARK_BASE};

typedef struct {
    const CellAttempt *attempt;
    const GPtrArray *cards;
    BenchmarkRun *run;
    CellEnv *envs[SIDE_COUNT]; /* the base's is NULL once it does not take part */
    SharingMonitor *sharing;
    int discarded;
    char *error; /* of ours, which ended it */
} Measurement;

static void measurement_clear(Measurement *measurement)
{
    for (Side side = 0; side < SIDE_COUNT; side++)
        g_clear_pointer(&measurement->envs[side], cell_env_free);
    g_clear_pointer(&measurement->sharing, sharing_monitor_free);
    g_free(measurement->error);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Measurement, measurement_clear)

typedef struct {
    GArray *processes[SIDE_COUNT]; /* BenchmarkProcess */
    char *discarded;               /* the reason, or NULL */
} Round;

static Round round_new(void)
{
    Round round = {0};
    for (Side side = 0; side < SIDE_COUNT; side++) {
        round.processes[side] = g_array_new(FALSE, FALSE, sizeof(BenchmarkProcess));
        g_array_set_clear_func(round.processes[side], (GDestroyNotify)benchmark_process_clear);
    }
    return round;
}

static void round_clear(Round *round)
{
    for (Side side = 0; side < SIDE_COUNT; side++)
        g_array_unref(round->processes[side]);
    g_free(round->discarded);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Round, round_clear)

/* Both sides get the head's recipe and source, and so the same variables. Neither sees the other's files. */
static gboolean open_side(Measurement *measurement, Side side)
{
    const CellEnv *of_job = measurement->attempt->env;
    g_autofree char *workspace = g_build_filename(of_job->workspace, SIDE_NAMES[side], NULL);
    g_autoptr(GError) error = NULL;
    CellEnv *env = measurement->envs[side] =
        cell_env_new(of_job->job, of_job->recipe, of_job->axes, workspace, &error);
    if (!env || !gpu_access_open(env, measurement->cards, &error))
        measurement->error = g_strdup(error->message);
    return !measurement->error;
}

static void give_up_base(Measurement *measurement, const BenchmarkProcess *process)
{
    BenchmarkRun *run = measurement->run;
    benchmark_run_set_state(
        run, process->end == PROCESS_FAILED ? BENCHMARK_RUN_BASE_FAILED : BENCHMARK_RUN_NO_BASE,
        "the benchmark does not run on the base, %.7s: %s", run->base_commit, process->problem);
    job_log_note(measurement->attempt->log, "%s", run->reason);
    g_clear_pointer(&measurement->envs[SIDE_BASE], cell_env_free);
}

/* Returns FALSE if the measurement cannot go on. */
static gboolean run_process(Measurement *measurement, Side side, Round *round)
{
    const CellAttempt *attempt = measurement->attempt;
    /* A side that hangs must leave the other its time. */
    gint64 share = attempt->env->job->limits.time * G_TIME_SPAN_SECOND / measurement->run->round_pairs;
    gint64 deadline = MIN(attempt->deadline, g_get_monotonic_time() + share);
    BenchmarkProcess process = benchmark_process_run(
        &(CellAttempt){measurement->envs[side], attempt->log, NULL, deadline}, measurement->cards->pdata[0]);
    if (process.end == PROCESS_OUT_OF_TIME) {
        g_free(process.problem);
        process.problem =
            g_strdup_printf("a process ran for more than %g s, which is limits.time divided by `processes`",
                            (double)share / G_TIME_SPAN_SECOND);
    }
    g_array_append_val(round->processes[side], process);

    Step *step = step_latest(attempt);
    if (process.end == PROCESS_STOPPED) {
        measurement->error = g_strdup(process.problem ? process.problem : "stopped");
    } else if (process.end == PROCESS_OUT_OF_TIME && deadline == attempt->deadline) {
        benchmark_run_set_state(
            measurement->run, BENCHMARK_RUN_DISTURBED,
            "the rounds did not fit the time limit; shorten the benchmark, or raise limits.time");
    } else if (side == SIDE_BASE) {
        if (process.end != PROCESS_MEASURED)
            give_up_base(measurement, &process);
        return TRUE;
    } else if (process.end != PROCESS_MEASURED) {
        benchmark_run_set_state(measurement->run, BENCHMARK_RUN_FAILED, "the benchmark failed: %s",
                                process.problem);
    } else if (process.problem && !step->reason) {
        step->reason = g_strconcat("the script failed, and its reports were read: ", process.problem, NULL);
    }
    return process.end == PROCESS_MEASURED;
}

/* A script's own time includes what only a first run does, such as compiling kernels just in time. */
static gboolean warm_up(Measurement *measurement)
{
    g_auto(Round) unused = round_new();
    for (Side side = 0; side < SIDE_COUNT && measurement->envs[side]; side++) {
        job_log_note(measurement->attempt->log, "warm-up: the %s", SIDE_NAMES[side]);
        if (!run_process(measurement, side, &unused))
            return FALSE;
    }
    return TRUE;
}

/* The order is head, base, base, head, and then the reverse, so a steady drift favours neither side. */
static gboolean run_processes(Measurement *measurement, Round *round)
{
    const BenchmarkRun *run = measurement->run;
    int count = SIDE_COUNT * run->round_pairs;
    for (int i = 0; i < count && !round->discarded; i++) {
        Side side = (i ^ i >> 1 ^ i >> 2) & 1;
        if (!measurement->envs[side])
            continue;
        job_log_note(measurement->attempt->log, "round %u, process %d of %d: the %s", run->rounds->len + 1,
                     i / SIDE_COUNT + 1, run->round_pairs, SIDE_NAMES[side]);
        if (!run_process(measurement, side, round))
            return FALSE;
        round->discarded = sharing_monitor_check(measurement->sharing, FALSE);
    }
    if (!round->discarded)
        round->discarded = sharing_monitor_check(measurement->sharing, TRUE);
    return TRUE;
}

static ObservedClocks clocks_of(const Round *round, Side side)
{
    g_autoptr(GArray) clocks = g_array_new(FALSE, FALSE, sizeof(ObservedClocks));
    for (guint i = 0; i < round->processes[side]->len; i++)
        g_array_append_val(clocks, g_array_index(round->processes[side], BenchmarkProcess, i).clocks);
    return observed_clocks_of_side(clocks);
}

static const GPtrArray *figures_of(const Round *round, Side side, int pair)
{
    return g_array_index(round->processes[side], BenchmarkProcess, pair).figures;
}

static void record_round(Measurement *measurement, Round *round)
{
    BenchmarkRun *run = measurement->run;
    gboolean has_base = measurement->envs[SIDE_BASE] != NULL;
    ObservedClocks head = clocks_of(round, SIDE_HEAD),
                   base = has_base ? clocks_of(round, SIDE_BASE) : (ObservedClocks){0};
    if (!round->discarded)
        round->discarded = observed_clocks_explain_difference(&base, &head);
    benchmark_run_add_round(run, (CardClocks){base.sm_mhz, base.memory_mhz},
                            (CardClocks){head.sm_mhz, head.memory_mhz}, round->discarded);
    if (round->discarded) {
        job_log_note(measurement->attempt->log, "round %u is discarded: %s", run->rounds->len,
                     round->discarded);
        measurement->discarded++;
        return;
    }
    for (int pair = 0; pair < run->round_pairs; pair++)
        benchmark_run_add_pair(run, has_base ? figures_of(round, SIDE_BASE, pair) : NULL,
                               figures_of(round, SIDE_HEAD, pair));
}

/* Returns whether another round is to follow. */
static gboolean run_round(Measurement *measurement)
{
    BenchmarkRun *run = measurement->run;
    g_auto(Round) round = round_new();
    if (!run_processes(measurement, &round))
        return FALSE;
    record_round(measurement, &round);
    if (measurement->discarded == MAX_DISCARDED_ROUNDS) {
        benchmark_run_set_state(run, BENCHMARK_RUN_DISTURBED, "%d rounds were discarded; in the last, %s",
                                MAX_DISCARDED_ROUNDS, round.discarded);
        return FALSE;
    }
    benchmark_run_judge(run);
    return round.discarded || (measurement->envs[SIDE_BASE] && benchmark_run_wants_round(run));
}

static void conclude(const CellAttempt *attempt, BenchmarkRun *run)
{
    benchmark_run_judge(run);
    for (guint i = 0; i < MIN(run->results->len, MAX_RESULTS_LOGGED); i++) {
        const BenchmarkResult *result = run->results->pdata[i];
        g_autofree char *text = benchmark_result_describe(result);
        g_autofree char *name = g_strdelimit(g_strdup(result->name), "\r\n", ' ');
        job_log_note(attempt->log, "%s: %s", name, g_strdelimit(text, "\r\n", ' '));
    }
    g_autofree char *summary = benchmark_run_describe(run);
    job_log_note(attempt->log, "benchmarks: %s", summary);

    Step *step = step_latest(attempt);
    gboolean failed = step->reason || run->state == BENCHMARK_RUN_FAILED || run->counts[BENCHMARK_FAILED] > 0;
    step->state = failed ? STEP_FAILED : run->state == BENCHMARK_RUN_DISTURBED ? STEP_STOPPED : STEP_PASSED;
    if (!step->reason && step->state != STEP_PASSED)
        step->reason = g_steal_pointer(&summary);
}

gboolean benchmark_step_run(const CellAttempt *attempt, const GPtrArray *cards, gint64 leased_at)
{
    gint64 start = g_get_monotonic_time();
    Step *step = step_begin(attempt, STEP_BENCHMARK);
    BenchmarkRun *run = attempt->outcome->benchmarks;
    g_auto(Measurement) measurement = {.attempt = attempt, .cards = cards, .run = run};
    gboolean more = open_side(&measurement, SIDE_HEAD) &&
                    (run->state != BENCHMARK_RUN_COMPARED || open_side(&measurement, SIDE_BASE)) &&
                    (*attempt->env->recipe->benchmark.step.reports || warm_up(&measurement));
    measurement.sharing = sharing_monitor_new(cards);
    while (more)
        more = run_round(&measurement);
    step->duration_ms = (g_get_monotonic_time() - start) / G_TIME_SPAN_MILLISECOND;
    run->card_ms = (g_get_monotonic_time() - leased_at) / G_TIME_SPAN_MILLISECOND;
    run->card = used_card_copy(attempt->outcome->cards->pdata[0]);
    if (measurement.error)
        return step_end_with_error(attempt, measurement.error);
    conclude(attempt, run);
    return TRUE;
}
