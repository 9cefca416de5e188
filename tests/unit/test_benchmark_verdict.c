#include "matrix/model/each.h"
#include "matrix/verdict/benchmark_verdict.h"
#include "matrix/verdict/trimmed_mean.h"
#include "tests/unit/unit.h"

#include <math.h>

/* How a simulated card disturbs a process's times. All are fractions of the time. */
typedef struct {
    double own;     /* the deviation of each benchmark by itself */
    double shared;  /* the deviation that all benchmarks of a process share */
    double drift;   /* what each process adds to all later ones */
    double second;  /* what the second process of a pair loses */
    double outlier; /* the chance of a time that is up to half as long again */
} Noise;

static const Noise REAL_CARD = {.own = 0.005};

typedef struct {
    GRand *random;
    Noise noise;
    int benchmarks;
    double slowdown; /* of the head's first benchmark */
} Simulation;

static double normal(GRand *random)
{
    return sqrt(-2 * log(1 - g_rand_double(random))) * cos(2 * G_PI * g_rand_double(random));
}

static void simulate_process(const Simulation *simulation, BenchmarkRun *run, gboolean is_head, int position)
{
    const Noise *noise = &simulation->noise;
    double level = (1 + noise->drift * (2 * run->pairs + position)) * (1 + noise->second * position) *
                   (1 + noise->shared * normal(simulation->random));
    EACH (BenchmarkResult, result, run->results) {
        double time = level * (1 + noise->own * normal(simulation->random));
        if (g_rand_double(simulation->random) < noise->outlier)
            time *= g_rand_double_range(simulation->random, 1, 1.5);
        if (is_head && g_str_equal(result->name, "0"))
            time *= 1 + simulation->slowdown;
        g_array_append_val(is_head ? result->head_samples : result->base_samples, time);
    }
}

static BenchmarkRun *simulate_build(const Simulation *simulation)
{
    BenchmarkRun *run = benchmark_run_new("base", BENCHMARK_DEFAULT_THRESHOLD);
    for (int i = 0; i < simulation->benchmarks; i++) {
        g_autofree char *name = g_strdup_printf("%d", i);
        g_ptr_array_add(run->results, benchmark_result_new(name));
    }
    do {
        for (int pair = 0; pair < run->round_pairs; pair++, run->pairs++)
            for (int position = 0; position < 2; position++)
                simulate_process(simulation, run, position != pair % 2, position);
        benchmark_run_judge(run);
    } while (benchmark_run_wants_round(run));
    return run;
}

typedef struct {
    int slower;  /* builds in which any benchmark was */
    int covered; /* builds whose first result has the true change in its interval */
    int pairs;
} Tally;

static Tally simulate(int builds, int benchmarks, Noise noise, double slowdown)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    Tally tally = {0};
    for (int build = 0; build < builds; build++) {
        g_autoptr(BenchmarkRun) run = simulate_build(&(Simulation){random, noise, benchmarks, slowdown});
        const BenchmarkResult *first = run->results->pdata[0];
        tally.slower +=
            first->verdict == BENCHMARK_SLOWER && (slowdown == 0 || g_str_equal(first->name, "0"));
        tally.covered += first->change.low <= slowdown && slowdown <= first->change.high;
        tally.pairs += run->pairs;
    }
    print_message("%d benchmarks, deviation %g%%, outliers %g%%, change %g%%: slower in %d of %d builds, "
                  "with %.1f pairs\n",
                  benchmarks, 100 * noise.own, 100 * noise.outlier, 100 * slowdown, tally.slower, builds,
                  (double)tally.pairs / builds);
    return tally;
}

TEST(equal_code_gives_a_false_alarm_in_under_one_build_of_a_hundred)
{
    Noise bad_card = {.own = 0.01, .shared = 0.01, .drift = 0.003, .second = 0.01, .outlier = 0.05};
    assert_in_range(simulate(300, 500, bad_card, 0).slower, 0, 2);
    /* Here the threshold is no help. */
    Noise awful_card = {.own = 0.08, .drift = 0.01, .outlier = 0.1};
    assert_in_range(simulate(300, 500, awful_card, 0).slower, 0, 2);
    assert_in_range(simulate(3000, 1, awful_card, 0).slower, 0, 15);
}

TEST(a_slowdown_of_five_percent_is_found_on_a_real_card)
{
    Tally few = simulate(1000, 5, REAL_CARD, 0.05);
    assert_int_equal(few.slower, 1000);
    assert_in_range(few.pairs, 8000, 8100);
    assert_int_equal(simulate(100, 500, REAL_CARD, 0.05).slower, 100);
}

TEST(it_is_found_in_spite_of_drift_and_outliers)
{
    Noise noise = {.own = 0.005, .drift = 0.003, .outlier = 0.03};
    assert_in_range(simulate(1000, 5, noise, 0.05).slower, 990, 1000);
}

TEST(equal_code_on_a_real_card_takes_one_round)
{
    assert_in_range(simulate(1000, 5, REAL_CARD, 0).pairs, 4000, 4040);
}

TEST(a_real_gap_below_the_threshold_is_not_slower_and_lies_in_its_interval)
{
    Tally tally = simulate(1000, 1, REAL_CARD, 0.02);
    assert_int_equal(tally.slower, 0);
    assert_in_range(tally.covered, 920, 980);
}

/* Adds a round in which "a" takes a second in the base. */
static void add_round(BenchmarkRun *run, double head_seconds)
{
    for (int pair = 0; pair < run->round_pairs; pair++) {
        g_autoptr(GPtrArray) base = benchmark_figures_new(), head = benchmark_figures_new();
        benchmark_figures_add(base, "a", 1, NULL);
        benchmark_figures_add(head, "a", head_seconds, NULL);
        benchmark_run_add_pair(run, base, head);
    }
    benchmark_run_judge(run);
}

static void assert_described(const BenchmarkRun *run, guint index, const char *expected)
{
    g_autofree char *text = benchmark_result_describe(run->results->pdata[index]);
    assert_string_equal(text, expected);
}

TEST(a_change_needs_a_second_round)
{
    g_autoptr(BenchmarkRun) slower = benchmark_run_new("base", 0.03),
                            faster = benchmark_run_new("base", 0.03);
    add_round(slower, 1.5);
    assert_int_equal(slower->counts[BENCHMARK_UNCLEAR], 1);
    assert_true(benchmark_run_wants_round(slower));
    add_round(slower, 1.5);
    assert_described(slower, 0, "slower by 50.0% (50.0% to 50.0%), 1.00 s -> 1.50 s");
    assert_false(benchmark_run_wants_round(slower));
    add_round(faster, 0.5);
    add_round(faster, 0.5);
    assert_described(faster, 0, "faster by 50.0% (50.0% to 50.0%), 1.00 s -> 500 ms");
}

TEST(one_slow_round_is_no_slowdown)
{
    g_autoptr(BenchmarkRun) run = benchmark_run_new("base", 0.03);
    for (add_round(run, 1.5); benchmark_run_wants_round(run); add_round(run, 1))
        assert_int_equal(run->counts[BENCHMARK_SLOWER], 0);
    assert_int_equal(run->counts[BENCHMARK_SLOWER], 0);
}

static BenchmarkRun *run_with_odd_benchmarks(void)
{
    BenchmarkRun *run = benchmark_run_new("base", 0.03);
    for (int pair = 0; pair < run->round_pairs; pair++) {
        g_autoptr(GPtrArray) base = benchmark_figures_new(), head = benchmark_figures_new();
        benchmark_figures_add(base, "removed", 1, NULL);
        benchmark_figures_add(head, "added", 0.002, NULL);
        benchmark_figures_add(base, "breaks", 1, NULL);
        benchmark_figures_add(head, "breaks", 1, pair == 2 ? "no memory" : NULL);
        benchmark_run_add_pair(run, base, head);
    }
    return run;
}

TEST(failed_gone_and_new_benchmarks_are_reported_as_such)
{
    g_autoptr(BenchmarkRun) run = run_with_odd_benchmarks();
    benchmark_run_judge(run);
    assert_described(run, 0, "failed: no memory");
    assert_described(run, 1, "gone");
    assert_described(run, 2, "new, 2.00 ms");
    assert_false(benchmark_run_wants_round(run));

    g_autoptr(json_t) json = benchmark_run_to_json(run);
    g_autoptr(BenchmarkRun) copy = benchmark_run_from_json(json);
    g_autoptr(json_t) again = benchmark_run_to_json(copy);
    assert_true(json_equal(json, again));
    assert_string_equal(peek_text(json, "text"), "1 failed, 1 gone, 1 new");
}

TEST(without_a_base_the_head_keeps_its_figures_and_gets_no_verdict)
{
    g_autoptr(BenchmarkRun) run = run_with_odd_benchmarks();
    benchmark_run_set_state(run, BENCHMARK_RUN_BASE_FAILED, "the base does not build");
    benchmark_run_judge(run);
    assert_int_equal(run->results->len, 2);
    assert_described(run, 1, "2.00 ms");
    assert_int_equal(run->counts[BENCHMARK_MEASURED], 1);
}

TEST(students_distribution_agrees_with_the_tables)
{
    assert_float_equal(student_quantile(0.025, 1), 12.706, 0.001);
    assert_float_equal(student_quantile(0.025, 4), 2.776, 0.001);
    assert_float_equal(student_quantile(0.0005, 9), 4.781, 0.001);
    assert_float_equal(student_tail(2.042, 30), 0.025, 0.0001);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(equal_code_gives_a_false_alarm_in_under_one_build_of_a_hundred),
        cmocka_unit_test(a_slowdown_of_five_percent_is_found_on_a_real_card),
        cmocka_unit_test(it_is_found_in_spite_of_drift_and_outliers),
        cmocka_unit_test(equal_code_on_a_real_card_takes_one_round),
        cmocka_unit_test(a_real_gap_below_the_threshold_is_not_slower_and_lies_in_its_interval),
        cmocka_unit_test(a_change_needs_a_second_round),
        cmocka_unit_test(one_slow_round_is_no_slowdown),
        cmocka_unit_test(failed_gone_and_new_benchmarks_are_reported_as_such),
        cmocka_unit_test(without_a_base_the_head_keeps_its_figures_and_gets_no_verdict),
        cmocka_unit_test(students_distribution_agrees_with_the_tables),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
