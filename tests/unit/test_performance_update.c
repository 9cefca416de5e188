/* How performance regressions open, narrow and close as builds finish. */
#include "matrix/history/performance_update.h"
#include "matrix/model/each.h"
#include "matrix/model/source.h"
#include "tests/unit/figure_support.h"
#include "tests/unit/history_support.h"
#include "tests/unit/unit.h"

#define COMMITS 20
#define FEATURE "refs/heads/feature"

typedef struct {
    FakeHistory *history;
    FakeKernels *kernels;
    GPtrArray *regressions;
    gint64 last_id;
} Project;

static Project project_new(void)
{
    return (Project){fake_history_new(COMMITS), fake_kernels_new(),
                     g_ptr_array_new_with_free_func((GDestroyNotify)regression_free), 0};
}

static void project_clear(Project *project)
{
    g_ptr_array_unref(project->regressions);
    g_hash_table_unref(project->kernels);
    fake_history_free(project->history);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Project, project_clear)

static FigureSource source_of(const Project *project)
{
    return (FigureSource){.cells = fake_history_cells(project->history),
                          .kernels = fake_kernels_source(project->kernels)};
}

/* `plot` has a word for each cell: - if it is left out, f if it fails, and else a digit for each of the
 * kernels a, b and c. A kernel spills 100 bytes times its digit, and _ leaves it out. */
static BuildRecord *add_build(Project *project, const char *commit, const char *ref, const char *plot)
{
    g_auto(GStrv) words = g_strsplit(plot, " ", -1);
    g_autoptr(GString) results = g_string_new(NULL);
    for (GStrv word = words; *word; word++)
        g_string_append_c(results, strchr("-f", **word) ? **word : 'p');
    BuildRecord *record = fake_history_build(project->history, commit, ref, results->str);
    const GPtrArray *cells = project->history->cells->pdata[record->build - 1];
    EACH (Cell, cell, cells) {
        const char *word = words[cell->id % 10];
        for (int i = 0; word[i]; i++) {
            g_autofree char *figures = g_strdup_printf("spills=%d", 100 * (word[i] - '0'));
            if (g_ascii_isdigit(word[i]))
                fake_kernels_add(project->kernels, cell, (char[]){(char)('a' + i), '\0'}, figures);
        }
    }
    return record;
}

static void update(Project *project, const char *ref, gint64 build)
{
    g_autoptr(Timeline) timeline = timeline_new(project->history->graph, project->history->records, ref);
    PerformanceBranch branch = {ref + strlen(BRANCH_PREFIX), "main", timeline, project->history->graph,
                                source_of(project)};
    g_autoptr(GArray) updates = performance_update(&branch, build, project->regressions);
    for (guint i = 0; i < updates->len; i++) {
        const PerformanceUpdate *one = &g_array_index(updates, PerformanceUpdate, i);
        if (one->merged_into)
            g_ptr_array_remove(project->regressions, one->regression);
        else if (!one->regression->id)
            one->regression->id = ++project->last_id;
    }
}

static void build_on(Project *project, const char *ref, const char *commit, const char *plot)
{
    update(project, ref, add_build(project, commit, ref, plot)->build);
}

static void build(Project *project, const char *commit, const char *plot)
{
    build_on(project, MAIN, commit, plot);
}

static BisectMark probe(Project *project, const Regression *regression, const char *commit, const char *plot)
{
    gint64 id = add_build(project, commit, NULL, plot)->build;
    const GPtrArray *cells = project->history->cells->pdata[id - 1];
    BisectMark mark = baseline_mark_commit(regression, source_of(project), cells);
    update(project, MAIN, id);
    return mark;
}

static int compare_lines(gconstpointer a, gconstpointer b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* Such as "1..2 ab (sm = 71) fixed in 3", in alphabetical order. */
static char *describe(const Project *project)
{
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    EACH (const Regression, regression, project->regressions) {
        const Episode *episode = regression_latest_episode(regression);
        GString *line = g_string_new(g_str_equal(regression->branch, "main") ? "" : "feature ");
        g_string_append_printf(line, "%s..%s ", episode->last_good, episode->first_bad);
        for (int family = 'a'; family <= 'c'; family++)
            EACH (const Change, change, regression->changes)
                if (change->family[0] == family)
                    g_string_append_c(line, (char)family);
        g_string_append_printf(line, " (%s) %s", regression->summary,
                               REGRESSION_STATE_NAMES[regression->state]);
        if (episode->fixed_in)
            g_string_append_printf(line, " in %s", episode->fixed_in);
        g_ptr_array_add(lines, g_string_free(line, FALSE));
    }
    g_ptr_array_sort(lines, compare_lines);
    g_ptr_array_add(lines, NULL);
    return g_strjoinv("; ", (GStrv)lines->pdata);
}

#define assert_regressions(project, expected)         \
    do {                                              \
        g_autofree char *actual_ = describe(project); \
        assert_string_equal(actual_, expected);       \
    } while (0)

TEST(one_commit_opens_one_regression_which_closes_when_all_has_returned)
{
    g_auto(Project) project = project_new();
    build(&project, "1", "00 00 00");
    build(&project, "2", "00 10 01");
    assert_regressions(&project, "1..2 ab (sm >= 71) open");
    build(&project, "3", "00 00 01");
    assert_regressions(&project, "1..2 ab (sm = 72) open");
    build(&project, "4", "00 00 f");
    build(&project, "5", "00 00 -");
    assert_regressions(&project, "1..2 ab (sm = 72) open");
    build(&project, "6", "00 00 00");
    assert_regressions(&project, "1..2 ab (sm >= 71) fixed in 6");
}

TEST(a_figure_that_comes_only_part_of_the_way_back_closes_nothing)
{
    g_auto(Project) project = project_new();
    build(&project, "1", "5");
    build(&project, "2", "8");
    build(&project, "3", "7");
    assert_regressions(&project, "1..2 a (the cells that were compared) open");
}

TEST(it_is_dropped_when_its_kernel_or_its_cell_goes)
{
    g_auto(Project) project = project_new();
    build(&project, "1", "00 00");
    build(&project, "2", "01 00");
    build(&project, "3", "0_ 10");
    build(&project, "4", "0_");
    assert_regressions(&project, "1..2 b (sm = 70) dropped; 2..3 a (sm = 71) dropped");
}

TEST(accepted_figures_are_the_new_normal)
{
    g_auto(Project) project = project_new();
    build(&project, "1", "0 0");
    build(&project, "2", "2 -");
    regression_accept(project.regressions->pdata[0], "admin", 1);
    build(&project, "3", "2 2");
    build(&project, "4", "3 3");
    build(&project, "5", "0 0");
    assert_regressions(
        &project,
        "1..2 a (the cells that were compared) accepted; 3..4 a (the cells that were compared) fixed in 5");
}

TEST(a_cell_that_is_built_later_joins_the_regression_and_keeps_it_open)
{
    g_auto(Project) project = project_new();
    build(&project, "1", "00 00");
    build(&project, "2", "10 -");
    build(&project, "3", "10 -");
    build(&project, "4", "10 11");
    build(&project, "5", "00 -");
    assert_regressions(&project, "1..2 a (sm = 71) open; 1..4 b (sm = 71) open");
}

TEST(a_bisect_tells_two_culprits_apart)
{
    g_auto(Project) project = project_new();
    build(&project, "1", "00 00");
    build(&project, "5", "00 11");
    const Regression *first = project.regressions->pdata[0];
    assert_int_equal(probe(&project, first, "3", "- f"), BISECT_MARK_SKIPPED);
    assert_int_equal(probe(&project, first, "2", "- 00"), BISECT_MARK_GOOD);
    assert_regressions(&project, "2..5 ab (sm = 71) open");
    assert_int_equal(probe(&project, first, "4", "- 10"), BISECT_MARK_BAD);
    assert_regressions(&project, "2..4 a (sm = 71) open; 4..5 b (sm = 71) open");
}

TEST(a_kernel_that_regressed_only_in_another_cell_gets_its_own_culprit)
{
    g_auto(Project) project = project_new();
    build(&project, "1", "00 00 00");
    build(&project, "5", "10 10 01");
    const Regression *first = project.regressions->pdata[0];
    g_autoptr(GPtrArray) cells = baseline_choose_probe_cells(first, source_of(&project));
    assert_int_equal(cells->len, 2);
    assert_string_equal(axes_get(cells->pdata[1], AXIS_SM), "72");

    assert_int_equal(probe(&project, first, "2", "00 - f"), BISECT_MARK_SKIPPED);
    assert_int_equal(probe(&project, first, "4", "10 - -"), BISECT_MARK_SKIPPED);
    assert_regressions(&project, "1..5 ab (the cells that were compared) open");
    assert_int_equal(probe(&project, first, "3", "00 - 01"), BISECT_MARK_BAD);
    assert_regressions(&project, "1..3 b (sm = 72) open; 3..4 a (sm <= 71) open");
}

TEST(two_regressions_that_a_bisect_traces_to_one_commit_become_one)
{
    g_auto(Project) project = project_new();
    build(&project, "1", "00 00");
    build(&project, "2", "00 -");
    build(&project, "3", "10 01");
    assert_regressions(&project, "1..3 b (sm = 71) open; 2..3 a (sm = 70) open");
    probe(&project, project.regressions->pdata[1], "2", "- 00");
    assert_regressions(&project, "2..3 ab (the cells that were compared) open");
}

TEST(a_probe_whose_baseline_has_expired_is_skipped)
{
    g_auto(Project) project = project_new();
    build(&project, "1", "0");
    build(&project, "3", "1");
    fake_kernels_expire(project.kernels, ((GPtrArray *)project.history->cells->pdata[0])->pdata[0]);
    assert_int_equal(probe(&project, project.regressions->pdata[0], "2", "0"), BISECT_MARK_SKIPPED);
    build(&project, "4", "0");
    assert_regressions(&project, "1..3 a (the cells that were compared) open");
}

TEST(the_same_commit_can_regress_in_another_environment)
{
    g_auto(Project) project = project_new();
    build(&project, "1", "0 0");
    build(&project, "1", "1 1");
    assert_regressions(&project, "1..1 a (the cells that were compared) open");
    assert_int_equal(((Regression *)project.regressions->pdata[0])->suspects, 0);
}

TEST(it_follows_a_force_push)
{
    g_auto(Project) project = project_new();
    commit_graph_add(project.history->graph, "amended", "1");
    commit_graph_add(project.history->graph, "mended", "1");
    build(&project, "1", "0");
    build(&project, "2", "1");
    build(&project, "amended", "1");
    assert_regressions(&project, "1..amended a (the cells that were compared) open");
    build(&project, "mended", "0");
    assert_regressions(&project, "1..amended a (the cells that were compared) fixed in mended");
}

TEST(a_branch_does_not_repeat_what_it_merges_from_the_default_branch)
{
    g_auto(Project) project = project_new();
    commit_graph_add(project.history->graph, "work", "1");
    commit_graph_add(project.history->graph, "merge", "work 2");
    build(&project, "1", "00");
    build(&project, "2", "10");
    build_on(&project, FEATURE, "work", "01");
    build_on(&project, FEATURE, "merge", "11");
    assert_regressions(
        &project,
        "1..2 a (the cells that were compared) open; feature 1..work b (the cells that were compared) open");
}

TEST(what_a_branch_merges_into_the_default_branch_opens_there_unless_it_was_accepted)
{
    g_auto(Project) project = project_new();
    build(&project, "1", "00");
    build_on(&project, FEATURE, "2", "10");
    build_on(&project, FEATURE, "3", "11");
    regression_accept(project.regressions->pdata[1], NULL, 1);
    build(&project, "4", "11");
    assert_regressions(
        &project,
        "1..2 a (the cells that were compared) open; feature 1..2 a (the cells that were compared) open; "
        "feature 2..3 b (the cells that were compared) accepted");
}

/* Builds are requested in the order of their commits, and finish in `order`. */
static char *finish_in_order(char plots[][8], const int *order, int count)
{
    g_auto(Project) project = project_new();
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    for (int i = 0; i < count; i++) {
        g_autofree char *commit = g_strdup_printf("%d", i + 1);
        g_ptr_array_add(all, add_build(&project, commit, MAIN, plots[i]));
    }
    GPtrArray *records = project.history->records;
    guint finished = 0;
    for (int i = 0; i < count; i++) {
        finished |= 1U << order[i];
        g_autoptr(GPtrArray) known = g_ptr_array_new();
        for (int build = 0; build < count; build++)
            if (finished >> build & 1)
                g_ptr_array_add(known, all->pdata[build]);
        project.history->records = known;
        update(&project, MAIN, order[i] + 1);
    }
    project.history->records = records;
    return describe(&project);
}

TEST(the_order_in_which_builds_finish_does_not_matter)
{
    enum {
        BUILDS = 6
    };
    GRand *random = g_rand_new_with_seed(20);
    for (int round = 0; round < 1000; round++) {
        char plots[BUILDS][8], plot[] = "00 00";
        int in_order[BUILDS], shuffled[BUILDS];
        for (int i = 0; i < BUILDS; i++) {
            /* In each of the two cells, each kernel begins to spill or stops at random. */
            for (int kernel = 0; kernel < 5; kernel++)
                if (kernel != 2 && g_rand_int_range(random, 0, 6) == 0)
                    plot[kernel] = plot[kernel] == '0' ? '1' : '0';
            g_strlcpy(plots[i], plot, sizeof plots[i]);
            int other = g_rand_int_range(random, 0, i + 1);
            in_order[i] = shuffled[i] = i;
            shuffled[i] = shuffled[other];
            shuffled[other] = i;
        }
        g_autofree char *expected = finish_in_order(plots, in_order, BUILDS);
        g_autofree char *actual = finish_in_order(plots, shuffled, BUILDS);
        if (!g_str_equal(actual, expected))
            fail_msg("round %d gives \"%s\" in place of \"%s\"", round, actual, expected);
    }
    g_rand_free(random);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_commit_opens_one_regression_which_closes_when_all_has_returned),
        cmocka_unit_test(a_figure_that_comes_only_part_of_the_way_back_closes_nothing),
        cmocka_unit_test(it_is_dropped_when_its_kernel_or_its_cell_goes),
        cmocka_unit_test(accepted_figures_are_the_new_normal),
        cmocka_unit_test(a_cell_that_is_built_later_joins_the_regression_and_keeps_it_open),
        cmocka_unit_test(a_bisect_tells_two_culprits_apart),
        cmocka_unit_test(a_kernel_that_regressed_only_in_another_cell_gets_its_own_culprit),
        cmocka_unit_test(two_regressions_that_a_bisect_traces_to_one_commit_become_one),
        cmocka_unit_test(a_probe_whose_baseline_has_expired_is_skipped),
        cmocka_unit_test(the_same_commit_can_regress_in_another_environment),
        cmocka_unit_test(it_follows_a_force_push),
        cmocka_unit_test(a_branch_does_not_repeat_what_it_merges_from_the_default_branch),
        cmocka_unit_test(what_a_branch_merges_into_the_default_branch_opens_there_unless_it_was_accepted),
        cmocka_unit_test(the_order_in_which_builds_finish_does_not_matter),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
