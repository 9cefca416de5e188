#include "matrix/verdict/benchmark_verdict.h"

#include "matrix/model/each.h"
#include "matrix/verdict/trimmed_mean.h"

#include <math.h>

#define MAX_PAIRS (BENCHMARK_MAX_ROUND_PAIRS * BENCHMARK_MAX_ROUNDS)
#define CONFIRMING_ROUNDS 2
/* The chance that noise alone makes any of a run's benchmarks slower. It is shared among the benchmarks, and
 * among the rounds after which one can be called slower. */
#define FALSE_ALARM_CHANCE 0.002
#define INTERVAL_TAIL 0.025

/* What is the same for all of a run's benchmarks. */
typedef struct {
    double threshold;
    int round_pairs;
    double gap_chance;                    /* a gap is real if noise gives it with less than this chance */
    double interval_quantiles[MAX_PAIRS]; /* by degrees of freedom; 0 until it is needed */
} Criteria;

static double median_sample(const GArray *samples)
{
    double values[MAX_PAIRS];
    int count = 0;
    for (guint i = 0; i < MIN(samples->len, MAX_PAIRS); i++)
        if (g_array_index(samples, double, i) > 0)
            values[count++] = g_array_index(samples, double, i);
    return median_of(values, count);
}

/* Writes the logarithm of head over base for those of the pairs that have both. Returns their number. */
static int list_ratios(const BenchmarkResult *result, int first, int end, double *ratios)
{
    int count = 0;
    for (int i = first; i < MIN(end, (int)result->head_samples->len); i++) {
        double base = g_array_index(result->base_samples, double, i);
        double head = g_array_index(result->head_samples, double, i);
        if (base > 0 && head > 0)
            ratios[count++] = log(head) - log(base);
    }
    return count;
}

/* `sign` is 1 for slower and -1 for faster. */
static gboolean reaches(double ratio, int sign, double threshold)
{
    return sign * expm1(ratio) >= threshold;
}

/* A round by itself is noisier than all rounds together, so it confirms a change with half of the threshold.
 */
static int count_confirming_rounds(const BenchmarkResult *result, int sign, const Criteria *criteria)
{
    int rounds = 0, size = criteria->round_pairs;
    for (int round = 0; round < BENCHMARK_MAX_ROUNDS; round++) {
        double ratios[BENCHMARK_MAX_ROUND_PAIRS];
        int count = list_ratios(result, round * size, (round + 1) * size, ratios);
        rounds += count > size / 2 && reaches(median_of(ratios, count), sign, criteria->threshold / 2);
    }
    return rounds;
}

static BenchmarkVerdict compare_sides(BenchmarkResult *result, Criteria *criteria)
{
    double ratios[MAX_PAIRS];
    int count = list_ratios(result, 0, MAX_PAIRS, ratios);
    TrimmedMean ratio = trimmed_mean_of(ratios, count);
    result->change.estimate = expm1(ratio.mean);
    if (count < BENCHMARK_MIN_ROUND_PAIRS)
        return BENCHMARK_UNCLEAR;
    double *quantile = &criteria->interval_quantiles[ratio.degrees];
    if (*quantile == 0)
        *quantile = student_quantile(INTERVAL_TAIL, ratio.degrees);
    result->change.low = expm1(ratio.mean - *quantile * ratio.error);
    result->change.high = expm1(ratio.mean + *quantile * ratio.error);

    double threshold = criteria->threshold;
    if (result->change.low > -threshold && result->change.high < threshold)
        return BENCHMARK_SAME;
    int sign = ratio.mean > 0 ? 1 : -1;
    if (reaches(ratio.mean, sign, threshold) &&
        student_tail(fabs(ratio.mean) / ratio.error, ratio.degrees) < criteria->gap_chance &&
        count_confirming_rounds(result, sign, criteria) >= CONFIRMING_ROUNDS)
        return sign > 0 ? BENCHMARK_SLOWER : BENCHMARK_FASTER;
    return BENCHMARK_UNCLEAR;
}

static BenchmarkVerdict judge_result(BenchmarkResult *result, gboolean compared, Criteria *criteria)
{
    result->base = compared ? median_sample(result->base_samples) : NAN;
    result->head = median_sample(result->head_samples);
    result->change = (TimeChange){NAN, NAN, NAN};
    if (result->message)
        return BENCHMARK_FAILED;
    if (isnan(result->head))
        return BENCHMARK_GONE;
    if (!compared)
        return BENCHMARK_MEASURED;
    return isnan(result->base) ? BENCHMARK_NEW : compare_sides(result, criteria);
}

static int compare_importance(gconstpointer first, gconstpointer second)
{
    return benchmark_result_compare(*(BenchmarkResult *const *)first, *(BenchmarkResult *const *)second);
}

void benchmark_run_judge(BenchmarkRun *run)
{
    int looks = BENCHMARK_MAX_ROUNDS - CONFIRMING_ROUNDS + 1;
    Criteria criteria = {
        run->threshold, run->round_pairs, FALSE_ALARM_CHANCE / looks / MAX(run->results->len, 1), {0}};
    gboolean compared = run->state == BENCHMARK_RUN_COMPARED;
    memset(run->counts, 0, sizeof run->counts);
    for (guint i = run->results->len; i-- > 0;) {
        BenchmarkResult *result = run->results->pdata[i];
        result->verdict = judge_result(result, compared, &criteria);
        if (result->verdict == BENCHMARK_GONE && !compared)
            g_ptr_array_remove_index_fast(run->results, i);
        else
            run->counts[result->verdict]++;
    }
    g_ptr_array_sort(run->results, compare_importance);
}

gboolean benchmark_run_wants_round(const BenchmarkRun *run)
{
    if (run->pairs >= BENCHMARK_MAX_ROUNDS * run->round_pairs)
        return FALSE;
    /* After two rounds, a benchmark that is only noisy gets no more of the card's time. */
    EACH (const BenchmarkResult, result, run->results)
        if (result->verdict == BENCHMARK_UNCLEAR && (run->pairs < CONFIRMING_ROUNDS * run->round_pairs ||
                                                     fabs(result->change.estimate) >= run->threshold / 2))
            return TRUE;
    return FALSE;
}
