#include "matrix/model/benchmark.h"

#include "matrix/model/each.h"

#include <math.h>

const char *const BENCHMARK_VERDICT_NAMES[] = {"slower", "failed", "gone",     "faster", "unclear",
                                               "new",    "same",   "measured", NULL};
const char *const BENCHMARK_RUN_STATE_NAMES[] = {"compared",  "same_inputs", "no_base", "base_failed",
                                                 "disturbed", "failed",      NULL};

static void figure_free(BenchmarkFigure *figure)
{
    g_free(figure->name);
    g_free(figure->failure);
    g_free(figure);
}

GPtrArray *benchmark_figures_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)figure_free);
}

void benchmark_figures_add(GPtrArray *figures, const char *name, double seconds, const char *failure)
{
    BenchmarkFigure *figure = g_new(BenchmarkFigure, 1);
    *figure = (BenchmarkFigure){g_strdup(name), failure ? NAN : seconds, g_strdup(failure)};
    g_ptr_array_add(figures, figure);
}

BenchmarkResult *benchmark_result_new(const char *name)
{
    BenchmarkResult *result = g_new(BenchmarkResult, 1);
    *result = (BenchmarkResult){.name = g_strdup(name),
                                .verdict = BENCHMARK_MEASURED,
                                .base_samples = g_array_new(FALSE, FALSE, sizeof(double)),
                                .head_samples = g_array_new(FALSE, FALSE, sizeof(double)),
                                .base = NAN,
                                .head = NAN,
                                .change = {NAN, NAN, NAN}};
    return result;
}

BenchmarkResult *benchmark_result_copy(const BenchmarkResult *result)
{
    BenchmarkResult *copy = g_memdup2(result, sizeof *result);
    copy->name = g_strdup(result->name);
    copy->message = g_strdup(result->message);
    g_array_ref(copy->base_samples);
    g_array_ref(copy->head_samples);
    return copy;
}

void benchmark_result_free(BenchmarkResult *result)
{
    g_free(result->name);
    g_free(result->message);
    g_array_unref(result->base_samples);
    g_array_unref(result->head_samples);
    g_free(result);
}

/* Of an unclear result, only a slowdown matters. */
static double size_of_change(const BenchmarkResult *result)
{
    if (result->verdict == BENCHMARK_SLOWER || result->verdict == BENCHMARK_FASTER)
        return fabs(result->change.estimate);
    return result->verdict == BENCHMARK_UNCLEAR ? fmax(result->change.estimate, 0) : 0;
}

int benchmark_result_compare(const BenchmarkResult *a, const BenchmarkResult *b)
{
    if (a->verdict != b->verdict)
        return (int)a->verdict - (int)b->verdict;
    double size_a = size_of_change(a), size_b = size_of_change(b);
    return size_a != size_b ? (size_a < size_b) - (size_a > size_b) : strcmp(a->name, b->name);
}

char *benchmark_format_time(double seconds)
{
    static const char *const UNITS[] = {"s", "ms", "us", "ns"};
    gsize unit = 0;
    for (; seconds < 0.9995 && unit + 1 < G_N_ELEMENTS(UNITS); unit++)
        seconds *= 1000;
    return g_strdup_printf("%.*f %s", seconds < 9.995 ? 2 : seconds < 99.95, seconds, UNITS[unit]);
}

static char *describe_change(const BenchmarkResult *result)
{
    const TimeChange *change = &result->change;
    if (result->verdict == BENCHMARK_SLOWER)
        return g_strdup_printf("slower by %.1f%% (%.1f%% to %.1f%%)", 100 * change->estimate,
                               100 * change->low, 100 * change->high);
    if (result->verdict == BENCHMARK_FASTER)
        return g_strdup_printf("faster by %.1f%% (%.1f%% to %.1f%%)", -100 * change->estimate,
                               -100 * change->high, -100 * change->low);
    const char *verdict = BENCHMARK_VERDICT_NAMES[result->verdict];
    return isnan(change->low)
               ? g_strdup(verdict)
               : g_strdup_printf("%s, %+.1f%% (%+.1f%% to %+.1f%%)", verdict, 100 * change->estimate,
                                 100 * change->low, 100 * change->high);
}

char *benchmark_result_describe(const BenchmarkResult *result)
{
    g_autofree char *base = benchmark_format_time(result->base), *head = benchmark_format_time(result->head);
    if (result->verdict == BENCHMARK_FAILED)
        return g_strconcat("failed: ", result->message, NULL);
    if (result->verdict == BENCHMARK_GONE)
        return g_strdup("gone");
    if (result->verdict == BENCHMARK_NEW || result->verdict == BENCHMARK_MEASURED)
        return g_strconcat(result->verdict == BENCHMARK_NEW ? "new, " : "", head, NULL);
    g_autofree char *change = describe_change(result);
    return g_strdup_printf("%s, %s -> %s", change, base, head);
}

static void round_free(BenchmarkRound *round)
{
    g_free(round->discarded);
    g_free(round);
}

BenchmarkRun *benchmark_run_new(const char *base_commit, double threshold)
{
    BenchmarkRun *run = g_new(BenchmarkRun, 1);
    *run = (BenchmarkRun){.base_commit = g_strdup(base_commit),
                          .threshold = threshold,
                          .round_pairs = BENCHMARK_MIN_ROUND_PAIRS,
                          .rounds = g_ptr_array_new_with_free_func((GDestroyNotify)round_free),
                          .results = g_ptr_array_new_with_free_func((GDestroyNotify)benchmark_result_free)};
    return run;
}

void benchmark_run_free(BenchmarkRun *run)
{
    g_free(run->reason);
    g_free(run->base_commit);
    g_clear_pointer(&run->card, used_card_free);
    g_ptr_array_unref(run->rounds);
    g_ptr_array_unref(run->results);
    g_free(run);
}

void benchmark_run_set_state(BenchmarkRun *run, BenchmarkRunState state, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *reason = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_free(run->reason);
    run->reason = reason;
    run->state = state;
}

void benchmark_run_add_round(BenchmarkRun *run, CardClocks base, CardClocks head, const char *discarded)
{
    BenchmarkRound *round = g_new(BenchmarkRound, 1);
    *round = (BenchmarkRound){base, head, g_strdup(discarded)};
    g_ptr_array_add(run->rounds, round);
}

static void pad_samples(BenchmarkResult *result, int pairs)
{
    while ((int)result->head_samples->len < pairs) {
        g_array_append_vals(result->base_samples, &(double){NAN}, 1);
        g_array_append_vals(result->head_samples, &(double){NAN}, 1);
    }
}

static void add_side(BenchmarkRun *run, GHashTable *by_name, const GPtrArray *figures, gboolean is_head)
{
    EACH (const BenchmarkFigure, figure, figures) {
        BenchmarkResult *result = g_hash_table_lookup(by_name, figure->name);
        if (!result) {
            g_ptr_array_add(run->results, result = benchmark_result_new(figure->name));
            g_hash_table_insert(by_name, result->name, result);
            pad_samples(result, run->pairs);
        }
        g_array_index(is_head ? result->head_samples : result->base_samples, double, run->pairs - 1) =
            figure->seconds;
        if (is_head && !result->message)
            result->message = g_strdup(figure->failure);
    }
}

void benchmark_run_add_pair(BenchmarkRun *run, const GPtrArray *base, const GPtrArray *head)
{
    run->pairs++;
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (BenchmarkResult, result, run->results) {
        g_hash_table_insert(by_name, result->name, result);
        pad_samples(result, run->pairs);
    }
    add_side(run, by_name, head, TRUE);
    if (base)
        add_side(run, by_name, base, FALSE);
}

gboolean benchmark_run_was_compared(const BenchmarkRun *run)
{
    return run && run->base_commit &&
           (run->state == BENCHMARK_RUN_COMPARED || run->state == BENCHMARK_RUN_SAME_INPUTS);
}

gint64 benchmark_run_count_left_out(const BenchmarkRun *run)
{
    gint64 counted = 0;
    for (int verdict = 0; verdict < BENCHMARK_VERDICT_COUNT; verdict++)
        counted += run->counts[verdict];
    return MAX(counted - run->results->len, 0);
}

char *benchmark_run_describe(const BenchmarkRun *run)
{
    if (run->state != BENCHMARK_RUN_COMPARED)
        return g_strdup(run->reason ? run->reason : BENCHMARK_RUN_STATE_NAMES[run->state]);
    GString *text = g_string_new(NULL);
    for (int verdict = 0; verdict < BENCHMARK_VERDICT_COUNT; verdict++)
        if (run->counts[verdict])
            g_string_append_printf(text, "%s%" G_GINT64_FORMAT " %s", text->len ? ", " : "",
                                   run->counts[verdict], BENCHMARK_VERDICT_NAMES[verdict]);
    if (text->len == 0)
        g_string_append(text, "no benchmarks");
    return g_string_free(text, FALSE);
}
