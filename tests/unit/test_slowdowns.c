/* Which commit each build of a branch is measured against, and the regressions that follow from it. */
#include "matrix/history/benchmark_base_rules.h"
#include "matrix/history/benchmark_changes.h"
#include "matrix/history/performance_update.h"
#include "matrix/model/each.h"
#include "matrix/model/source.h"
#include "matrix/verdict/benchmark_verdict.h"
#include "tests/unit/figure_support.h"
#include "tests/unit/history_support.h"
#include "tests/unit/unit.h"

#define COMMITS 30

typedef struct {
    FakeHistory *history;
    FakeKernels *kernels;
    GPtrArray *regressions;
    GPtrArray *runs; /* PastRun, newest first */
    /* For each commit, a digit for each of the benchmarks a and b: its time is 1 s and 20 ms times the digit.
     */
    GStrv times;
    gint64 last_id;
    gboolean script_fails;
    const char *tip; /* of the branch, if it is ahead of the builds */
} Project;

/* `times` has a word for each commit from 1 on. Commit 0 is like 1. */
static Project project_new(const char *times)
{
    return (Project){.history = fake_history_new(COMMITS),
                     .kernels = fake_kernels_new(),
                     .regressions = g_ptr_array_new_with_free_func((GDestroyNotify)regression_free),
                     .runs = g_ptr_array_new_with_free_func((GDestroyNotify)past_run_free),
                     .times = g_strsplit(times, " ", -1)};
}

static void project_clear(Project *project)
{
    g_ptr_array_unref(project->regressions);
    g_ptr_array_unref(project->runs);
    g_strfreev(project->times);
    g_hash_table_unref(project->kernels);
    fake_history_free(project->history);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Project, project_clear)

static const BenchmarkRun *run_of(G_GNUC_UNUSED gpointer context, const Cell *cell)
{
    return cell->outcome.benchmarks;
}

static gboolean descends(gpointer graph, const char *commit, const char *ancestor)
{
    return commit_graph_descends(graph, commit, ancestor);
}

static FigureSource source_of(const Project *project)
{
    return (FigureSource){fake_history_cells(project->history),
                          fake_kernels_source(project->kernels),
                          {run_of, descends, project->history->graph}};
}

static const char *times_at(const Project *project, const char *commit)
{
    return project->times[MAX(g_ascii_strtoll(commit, NULL, 10) - 1, 0)];
}

static BenchmarkRun *measure(const Project *project, const char *base, const char *head)
{
    BenchmarkRun *run = benchmark_run_new(base, BENCHMARK_DEFAULT_THRESHOLD);
    if (!base)
        benchmark_run_set_state(run, BENCHMARK_RUN_NO_BASE, "no base");
    g_autoptr(GPtrArray) before = benchmark_figures_new(), after = benchmark_figures_new();
    for (int side = !base; side < 2; side++) {
        const char *digits = times_at(project, side ? head : base);
        for (int i = 0; digits[i]; i++)
            benchmark_figures_add(side ? after : before, (char[]){(char)('a' + i), '\0'},
                                  1 + 0.02 * (digits[i] - '0'), NULL);
    }
    while (run->pairs < 2 * run->round_pairs)
        benchmark_run_add_pair(run, before, after);
    benchmark_run_judge(run);
    return run;
}

/* The caller frees it. */
static char *choose_base(const Project *project, const char *commit, const char *merge_base)
{
    g_autoptr(GPtrArray) open = g_ptr_array_new(), accepted = g_ptr_array_new();
    EACH (const Regression, regression, project->regressions) {
        if (regression->state == REGRESSION_OPEN)
            g_ptr_array_add(open, regression_latest_episode(regression)->last_good);
        if (regression->state == REGRESSION_ACCEPTED)
            g_ptr_array_add(accepted, regression_latest_episode(regression)->first_bad);
    }
    BaseFacts facts = {project->history->graph, commit, merge_base, project->runs, open, accepted};
    return g_strdup(benchmark_base_from(&facts, &(gboolean){FALSE}));
}

#define assert_base(project, commit, expected)                         \
    do {                                                               \
        g_autofree char *actual_ = choose_base(project, commit, NULL); \
        assert_string_equal(actual_ ?: "none", expected);              \
    } while (0)

/* Takes over the run. The cell's kernel has as many registers as the first benchmark's digit. */
static const GPtrArray *finish(Project *project, const char *commit, const char *ref, BenchmarkRun *run)
{
    BuildRecord *record = fake_history_build(project->history, commit, ref, "p");
    g_free(record->head);
    record->head = g_strdup(project->tip ?: commit);
    gint64 build = record->build;
    const GPtrArray *cells = project->history->cells->pdata[build - 1];
    Cell *cell = cells->pdata[0];
    cell->outcome.benchmarks = run;
    outcome_add_step(&cell->outcome, STEP_BENCHMARK, project->script_fails ? STEP_FAILED : STEP_PASSED);
    g_autofree char *figures = g_strdup_printf("registers=%c", times_at(project, commit)[0]);
    fake_kernels_add(project->kernels, cell, "kernel", figures);
    if (ref) {
        PastRun past = {g_strdup(commit), g_strdup(run->base_commit), run->state,
                        past_run_broke_some(project->script_fails ? run : NULL), past_run_may_be_slower(run)};
        g_ptr_array_insert(project->runs, 0, g_memdup2(&past, sizeof past));
    }
    g_autoptr(Timeline) timeline = fake_history_timeline(project->history);
    PerformanceBranch branch = {"main", "main", timeline, project->history->graph, source_of(project)};
    g_autoptr(GArray) updates = performance_update(&branch, build, project->regressions);
    for (guint i = 0; i < updates->len; i++) {
        const PerformanceUpdate *one = &g_array_index(updates, PerformanceUpdate, i);
        if (one->merged_into)
            g_ptr_array_remove(project->regressions, one->regression);
        else if (!one->regression->id)
            one->regression->id = ++project->last_id;
    }
    return cells;
}

/* Builds the commits, with spaces between, in turn. */
static void build(Project *project, const char *commits)
{
    g_auto(GStrv) list = g_strsplit(commits, " ", -1);
    for (GStrv commit = list; *commit; commit++) {
        g_autofree char *base = choose_base(project, *commit, NULL);
        finish(project, *commit, MAIN, measure(project, base, *commit));
    }
}

static BisectMark probe(Project *project, const char *base, const char *commit)
{
    const GPtrArray *cells = finish(project, commit, NULL, measure(project, base, commit));
    return baseline_mark_commit(project->regressions->pdata[0], source_of(project), cells);
}

/* Such as "1..2 ab fixed in 3". */
static char *describe(const Project *project)
{
    GString *text = g_string_new(NULL);
    EACH (const Regression, regression, project->regressions) {
        const Episode *episode = regression_latest_episode(regression);
        g_string_append_printf(text, "%s%s..%s ", text->len ? "; " : "", episode->last_good,
                               episode->first_bad);
        EACH (const Change, change, regression->changes)
            g_string_append(text, change->regressed ? change->family : "");
        g_string_append_printf(text, " %s", REGRESSION_STATE_NAMES[regression->state]);
        if (episode->fixed_in)
            g_string_append_printf(text, " in %s", episode->fixed_in);
    }
    return g_string_free(text, FALSE);
}

#define assert_regressions(project, expected)         \
    do {                                              \
        g_autofree char *actual_ = describe(project); \
        assert_string_equal(actual_, expected);       \
    } while (0)

TEST(a_slowdown_is_measured_against_its_last_good_commit_until_it_recovers)
{
    g_auto(Project) project = project_new("00 00 50 50 10 00 00");
    assert_base(&project, "0", "none");
    build(&project, "1 2 3");
    assert_regressions(&project, "2..3 a open");
    const Regression *regression = project.regressions->pdata[0];
    assert_string_equal(regression->text, "a: slower by 10.0% (10.0% to 10.0%), 1.00 s -> 1.10 s");
    g_autofree char *beside = change_describe(regression->changes->pdata[1]);
    assert_string_equal(beside, "registers 0 -> 5");

    build(&project, "4 5");
    assert_regressions(&project, "2..3 a open");
    assert_base(&project, "6", "2");
    build(&project, "6");
    assert_regressions(&project, "2..3 a fixed in 6");
    assert_base(&project, "7", "6");
}

TEST(a_later_slowdown_of_another_benchmark_gets_its_own_range)
{
    g_auto(Project) project = project_new("00 50 50 55 55 05 05 00");
    build(&project, "1 2 3 4 5");
    assert_regressions(&project, "1..2 a open; 3..4 b open");
    build(&project, "6");
    assert_base(&project, "7", "3");
    build(&project, "7 8");
    assert_regressions(&project, "1..2 a fixed in 6; 3..4 b fixed in 8");
}

TEST(a_benchmark_that_recovers_and_slows_again_gets_a_new_regression)
{
    g_auto(Project) project = project_new("00 50 55 50 55");
    build(&project, "1 2 3 4 5");
    assert_regressions(&project, "1..2 a open; 2..3 b fixed in 4; 4..5 b open");
}

TEST(what_an_accepted_slowdown_hid_is_found_afterwards)
{
    g_auto(Project) project = project_new("00 40 40 90 90 90");
    build(&project, "1 2 3 4");
    regression_accept(project.regressions->pdata[0], "someone", 1);
    assert_base(&project, "5", "2");
    build(&project, "5");
    assert_regressions(&project, "1..2 a accepted; 2..5 a open");
}

TEST(an_accepted_slowdown_stays_closed_while_an_older_one_is_open)
{
    g_auto(Project) project = project_new("00 50 55 55 05 05 05");
    build(&project, "1 2 3");
    regression_accept(project.regressions->pdata[1], "someone", 1);
    build(&project, "4 5 6");
    assert_regressions(&project, "1..2 a fixed in 5; 2..3 b accepted");
    assert_base(&project, "7", "6");
}

TEST(a_run_against_a_commit_that_is_slow_itself_closes_nothing)
{
    g_auto(Project) project = project_new("0 5 5");
    build(&project, "1 2");
    finish(&project, "3", MAIN, measure(&project, "2", "3"));
    assert_regressions(&project, "1..2 a open");
}

TEST(inputs_that_equal_the_last_good_commits_close_it)
{
    g_auto(Project) project = project_new("0 5 0");
    build(&project, "1 2");
    BenchmarkRun *run = benchmark_run_new("1", BENCHMARK_DEFAULT_THRESHOLD);
    benchmark_run_set_state(run, BENCHMARK_RUN_SAME_INPUTS, "same");
    finish(&project, "3", MAIN, run);
    assert_regressions(&project, "1..2 a fixed in 3");
}

TEST(a_benchmark_that_is_removed_drops_its_regression)
{
    g_auto(Project) project = project_new("00 05 0");
    build(&project, "1 2 3");
    assert_regressions(&project, "1..2 b dropped");
}

TEST(a_disturbed_run_leaves_its_commit_to_the_next_build)
{
    g_auto(Project) project = project_new("0 5 5");
    build(&project, "1");
    BenchmarkRun *run = benchmark_run_new("1", BENCHMARK_DEFAULT_THRESHOLD);
    benchmark_run_set_state(run, BENCHMARK_RUN_DISTURBED, "the card was shared");
    finish(&project, "2", MAIN, run);
    build(&project, "3");
    assert_regressions(&project, "1..3 a open");
}

TEST(a_script_that_fails_before_the_slow_benchmark_drops_nothing)
{
    g_auto(Project) project = project_new("00 05 0 05");
    build(&project, "1 2");
    project.script_fails = TRUE;
    build(&project, "3");
    project.script_fails = FALSE;
    build(&project, "4");
    assert_regressions(&project, "1..2 b open");
}

TEST(a_broken_benchmark_holds_the_base_back_for_ten_builds)
{
    g_auto(Project) project = project_new("00 0 0 0 0 0 0 0 0 0 0 0 0");
    build(&project, "1");
    project.script_fails = TRUE;
    build(&project, "2 3 4 5 6 7 8 9 10");
    assert_base(&project, "11", "1");
    build(&project, "11 12");
    assert_base(&project, "13", "12");
}

static void measure_unclearly(Project *project, const char *commit)
{
    g_autofree char *base = choose_base(project, commit, NULL);
    BenchmarkRun *run = measure(project, base, commit);
    BenchmarkResult *result = run->results->pdata[0];
    run->counts[result->verdict]--;
    run->counts[result->verdict = BENCHMARK_UNCLEAR]++;
    finish(project, commit, MAIN, run);
}

TEST(a_slowdown_that_noise_hid_is_found_by_the_next_build)
{
    g_auto(Project) project = project_new("0 0 5 5");
    build(&project, "1");
    measure_unclearly(&project, "2");
    measure_unclearly(&project, "3");
    build(&project, "4");
    assert_regressions(&project, "2..4 a open");
}

TEST(noise_holds_the_base_back_for_three_builds)
{
    g_auto(Project) project = project_new("0 5 5 5 5");
    build(&project, "1");
    measure_unclearly(&project, "2");
    measure_unclearly(&project, "3");
    assert_base(&project, "4", "1");
    measure_unclearly(&project, "4");
    assert_base(&project, "5", "4");
}

static void lose_base(Project *project, const char *commit)
{
    g_autofree char *base = choose_base(project, commit, NULL);
    BenchmarkRun *run = benchmark_run_new(base, BENCHMARK_DEFAULT_THRESHOLD);
    benchmark_run_set_state(run, BENCHMARK_RUN_NO_BASE, "its build ran out of time");
    finish(project, commit, MAIN, run);
}

TEST(a_base_that_could_not_be_built_in_time_gets_one_more_try)
{
    g_auto(Project) project = project_new("0 5 5"), hopeless = project_new("0 0 0 0");
    build(&project, "1");
    lose_base(&project, "2");
    build(&project, "3");
    assert_regressions(&project, "1..3 a open");

    build(&hopeless, "1");
    lose_base(&hopeless, "2");
    lose_base(&hopeless, "3");
    assert_base(&hopeless, "4", "3");
}

TEST(probes_narrow_a_range_and_split_two_slowdowns)
{
    g_auto(Project) project = project_new("00 00 00 50 50 50 55 55");
    build(&project, "1 8");
    assert_regressions(&project, "1..8 ab open");
    assert_int_equal(probe(&project, "1", "5"), BISECT_MARK_BAD);
    assert_regressions(&project, "1..5 a open; 5..8 b open");
    assert_int_equal(probe(&project, "1", "3"), BISECT_MARK_GOOD);
    assert_int_equal(probe(&project, "1", "4"), BISECT_MARK_BAD);
    assert_regressions(&project, "3..4 a open; 5..8 b open");
}

TEST(a_probe_near_the_threshold_is_skipped)
{
    g_auto(Project) project = project_new("0 1 2");
    build(&project, "1 3");
    assert_int_equal(probe(&project, "1", "2"), BISECT_MARK_SKIPPED);
    assert_regressions(&project, "1..3 a open");
}

TEST(a_probe_that_lacks_the_benchmark_is_not_cleared)
{
    g_auto(Project) project = project_new("00 05 0 05");
    build(&project, "1 4");
    assert_int_equal(probe(&project, "1", "3"), BISECT_MARK_SKIPPED);
    assert_regressions(&project, "1..4 b open");
    assert_int_equal(probe(&project, "1", "2"), BISECT_MARK_BAD);
    assert_regressions(&project, "1..2 b open");
}

TEST(builds_that_finish_out_of_order_give_one_regression)
{
    g_auto(Project) project = project_new("0 0 5 5");
    build(&project, "1");
    project.tip = "4";
    finish(&project, "4", MAIN, measure(&project, "1", "4"));
    finish(&project, "3", MAIN, measure(&project, "1", "3"));
    finish(&project, "2", MAIN, measure(&project, "1", "2"));
    assert_regressions(&project, "2..3 a open");
}

TEST(the_first_measured_build_is_compared_with_a_parent_that_was_never_built)
{
    g_auto(Project) project = project_new("0 0 5");
    build(&project, "3");
    assert_regressions(&project, "2..3 a open");
}

TEST(a_pull_request_or_a_new_branch_is_measured_against_its_merge_base)
{
    g_auto(Project) project = project_new("0");
    g_autofree char *base = choose_base(&project, "9", "4"), *if_merged = choose_base(&project, "9", "9");
    assert_string_equal(base, "4");
    assert_string_equal(if_merged, "8");
}

TEST(a_comparison_lists_only_what_was_measured_against_its_base)
{
    g_auto(Project) project = project_new("05 05 50");
    const GPtrArray *cells = finish(&project, "3", NULL, measure(&project, "1", "3"));
    g_autoptr(GPtrArray) changes = change_list_new();
    benchmark_changes_merge(changes, source_of(&project).benchmarks, cells, "2");
    assert_int_equal(changes->len, 0);
    benchmark_changes_merge(changes, source_of(&project).benchmarks, cells, "1");
    assert_int_equal(changes->len, 2);
    const Change *slower = changes->pdata[0], *faster = changes->pdata[1];
    assert_true(slower->regressed && !faster->regressed);
    assert_int_equal(slower->head, 1100000000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_slowdown_is_measured_against_its_last_good_commit_until_it_recovers),
        cmocka_unit_test(a_later_slowdown_of_another_benchmark_gets_its_own_range),
        cmocka_unit_test(a_benchmark_that_recovers_and_slows_again_gets_a_new_regression),
        cmocka_unit_test(what_an_accepted_slowdown_hid_is_found_afterwards),
        cmocka_unit_test(an_accepted_slowdown_stays_closed_while_an_older_one_is_open),
        cmocka_unit_test(a_run_against_a_commit_that_is_slow_itself_closes_nothing),
        cmocka_unit_test(inputs_that_equal_the_last_good_commits_close_it),
        cmocka_unit_test(a_benchmark_that_is_removed_drops_its_regression),
        cmocka_unit_test(a_disturbed_run_leaves_its_commit_to_the_next_build),
        cmocka_unit_test(a_script_that_fails_before_the_slow_benchmark_drops_nothing),
        cmocka_unit_test(a_slowdown_that_noise_hid_is_found_by_the_next_build),
        cmocka_unit_test(noise_holds_the_base_back_for_three_builds),
        cmocka_unit_test(a_broken_benchmark_holds_the_base_back_for_ten_builds),
        cmocka_unit_test(a_base_that_could_not_be_built_in_time_gets_one_more_try),
        cmocka_unit_test(probes_narrow_a_range_and_split_two_slowdowns),
        cmocka_unit_test(a_probe_near_the_threshold_is_skipped),
        cmocka_unit_test(a_probe_that_lacks_the_benchmark_is_not_cleared),
        cmocka_unit_test(builds_that_finish_out_of_order_give_one_regression),
        cmocka_unit_test(the_first_measured_build_is_compared_with_a_parent_that_was_never_built),
        cmocka_unit_test(a_pull_request_or_a_new_branch_is_measured_against_its_merge_base),
        cmocka_unit_test(a_comparison_lists_only_what_was_measured_against_its_base),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
