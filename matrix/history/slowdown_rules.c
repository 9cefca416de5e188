#include "matrix/history/slowdown_rules.h"

#include "matrix/model/each.h"

RunIndex run_index_new(BenchmarkSource source, const Cell *cell)
{
    RunIndex index = {
        benchmark_run_was_compared(cell->outcome.benchmarks) ? source.run_of(source.context, cell) : NULL,
        g_hash_table_new(g_str_hash, g_str_equal)};
    if (index.run)
        EACH (BenchmarkResult, result, index.run->results)
            g_hash_table_insert(index.by_name, result->name, result);
    return index;
}

void run_index_clear(RunIndex *index)
{
    g_hash_table_unref(index->by_name);
}

BaselineVerdict slowdown_judge_benchmark(const RunIndex *index, const char *name)
{
    if (!index->run)
        return BASELINE_UNKNOWN;
    if (index->run->state == BENCHMARK_RUN_SAME_INPUTS)
        return BASELINE_RETURNED;
    const BenchmarkResult *result = g_hash_table_lookup(index->by_name, name);
    if (!result)
        return benchmark_run_count_left_out(index->run) > 0 ? BASELINE_UNKNOWN : BASELINE_GONE;
    if (result->verdict == BENCHMARK_SLOWER || result->verdict == BENCHMARK_GONE)
        return result->verdict == BENCHMARK_SLOWER ? BASELINE_REGRESSED : BASELINE_GONE;
    /* A time near the threshold neither closes a regression nor clears a commit, so that it does not flap. */
    double threshold = index->run->threshold;
    return result->change.high < threshold && result->change.estimate < threshold / 2 ? BASELINE_RETURNED
                                                                                      : BASELINE_UNKNOWN;
}

typedef enum {
    BASE_MAY_BE_SLOW, /* the run tells nothing */
    BASE_TOO_OLD,     /* an earlier slowdown may be why the run is slower */
    BASE_GOOD,
} BaseFit;

static BaseFit judge_base(const Regression *regression, BenchmarkSource source, const char *of_bad_cell,
                          const char *base)
{
    const char *last_good = regression_latest_episode(regression)->last_good;
    if (g_str_equal(base, of_bad_cell) || g_strcmp0(base, last_good) == 0)
        return BASE_GOOD;
    if (!last_good || !source.descends(source.context, last_good, base))
        return BASE_MAY_BE_SLOW;
    return source.descends(source.context, base, of_bad_cell) ? BASE_GOOD : BASE_TOO_OLD;
}

void slowdown_judge_cell(const Regression *regression, BenchmarkSource source, GHashTable *names,
                         const Cell *bad, const Cell *cell, GHashTable *by_name)
{
    g_auto(RunIndex) then = run_index_new(source, bad), now = run_index_new(source, cell);
    if (!then.run)
        return;
    BaseFit fit = now.run ? judge_base(regression, source, then.run->base_commit, now.run->base_commit)
                          : BASE_MAY_BE_SLOW;
    const Step *step = outcome_find_step(&cell->outcome, STEP_BENCHMARK);
    gboolean has_no_step = cell->outcome.state == CELL_PASSED && !cell->outcome.benchmarks && !step;
    EACH (const BenchmarkResult, result, then.run->results) {
        if (result->verdict != BENCHMARK_SLOWER || !g_hash_table_contains(names, result->name))
            continue;
        BaselineVerdict verdict = has_no_step ? BASELINE_GONE : slowdown_judge_benchmark(&now, result->name);
        if (now.run && (fit == BASE_MAY_BE_SLOW || (fit == BASE_TOO_OLD && verdict == BASELINE_REGRESSED)))
            verdict = BASELINE_UNKNOWN;
        /* A script that failed may only have stopped before this benchmark. */
        if (verdict == BASELINE_GONE && step && step->state == STEP_FAILED)
            verdict = BASELINE_UNKNOWN;
        g_hash_table_insert(by_name, g_strdup(result->name), GUINT_TO_POINTER(verdict));
    }
}
