#include "tests/unit/unit.h"

#include "matrix/history/commit_status_rules.h"

#define PUSH(...)                                           \
    {                                                       \
        .kind = REQUEST_EVENT, .planned = TRUE, __VA_ARGS__ \
    }
#define RERUN(...)                                                                \
    {                                                                             \
        .kind = REQUEST_RERUN, .planned = TRUE, .chosen_cells = TRUE, __VA_ARGS__ \
    }
#define BUILDS(...) (BuildSummary[]){__VA_ARGS__}, G_N_ELEMENTS(((BuildSummary[]){__VA_ARGS__}))

/* Numbers the builds from 1, in the order given. */
static GPtrArray *newest_first(BuildSummary *builds, guint count)
{
    GPtrArray *list = g_ptr_array_new();
    for (guint i = count; i > 0; i--) {
        builds[i - 1].id = i;
        g_ptr_array_add(list, &builds[i - 1]);
    }
    return list;
}

static gint64 choose(BuildSummary *builds, guint count)
{
    g_autoptr(GPtrArray) list = newest_first(builds, count);
    const BuildSummary *chosen = commit_status_choose_build(list);
    return chosen ? chosen->id : 0;
}

TEST(a_commit_with_no_build_has_no_status)
{
    assert_int_equal(choose(NULL, 0), 0);
}

TEST(the_newest_build_of_a_tier_replaces_the_older_ones)
{
    assert_int_equal(choose(BUILDS(PUSH(.state = BUILD_FAILED), PUSH(.state = BUILD_PASSED))), 2);
    assert_int_equal(choose(BUILDS(PUSH(.state = BUILD_PASSED), PUSH(.state = BUILD_ERROR))), 2);
}

TEST(a_small_tier_that_passes_hides_neither_a_failure_nor_an_unfinished_build)
{
    BuildSummary quick = PUSH(.state = BUILD_PASSED, .tier = "quick");
    assert_int_equal(choose(BUILDS(PUSH(.state = BUILD_FAILED), quick)), 1);
    assert_int_equal(choose(BUILDS(PUSH(.state = BUILD_ERROR, .tier = "full"), quick)), 1);
    assert_int_equal(choose(BUILDS({.state = BUILD_QUEUED, .tier = "quick"}, quick)), 1);
}

TEST(a_failure_is_worse_than_an_unfinished_build_which_is_worse_than_an_error)
{
    BuildSummary running = PUSH(.state = BUILD_RUNNING, .tier = "quick");
    assert_int_equal(choose(BUILDS(PUSH(.state = BUILD_FAILED), running)), 1);
    assert_int_equal(choose(BUILDS(running, PUSH(.state = BUILD_ERROR))), 1);
}

TEST(forks_then_cancelled_builds_then_mistaken_requests_count_only_if_nothing_else_does)
{
    BuildSummary own = PUSH(.state = BUILD_PASSED), fork = PUSH(.state = BUILD_FAILED, .from_fork = TRUE);
    BuildSummary cancelled = PUSH(.state = BUILD_CANCELLED, .cancel_reason = "asked");
    BuildSummary mistaken = {.kind = REQUEST_MANUAL, .state = BUILD_ERROR};
    assert_int_equal(choose(BUILDS(own, fork, cancelled, mistaken)), 1);
    assert_int_equal(choose(BUILDS(fork, cancelled, mistaken)), 1);
    assert_int_equal(choose(BUILDS(cancelled, mistaken)), 1);
    assert_int_equal(choose(BUILDS(mistaken)), 1);
}

TEST(a_push_that_ended_without_a_plan_counts_only_while_it_is_the_newest)
{
    BuildSummary unplanned = {.kind = REQUEST_EVENT, .state = BUILD_ERROR};
    BuildSummary passed = PUSH(.state = BUILD_PASSED, .tier = "quick");
    assert_int_equal(choose(BUILDS(passed, unplanned)), 2);
    assert_int_equal(choose(BUILDS(unplanned, passed)), 2);
}

/* Of the last build. */
static gint64 baseline(BuildSummary *builds, guint count)
{
    g_autoptr(GPtrArray) list = newest_first(builds, count);
    const BuildSummary *found = rerun_find_baseline(list, list->pdata[0]);
    return found ? found->id : 0;
}

TEST(a_rerun_is_compared_with_the_last_whole_build_of_its_tier)
{
    assert_int_equal(baseline(BUILDS(PUSH(), PUSH(), RERUN(), RERUN())), 2);
    assert_int_equal(baseline(BUILDS(PUSH(), PUSH(.tier = "quick"), PUSH(.from_fork = TRUE), RERUN())), 1);
    assert_int_equal(baseline(BUILDS(PUSH(), {.state = BUILD_ERROR}, RERUN())), 1);
    assert_int_equal(baseline(BUILDS(PUSH(.tier = "quick"), RERUN())), 0);
}

TEST(a_cancelled_build_is_the_baseline_only_if_there_is_no_other)
{
    BuildSummary cancelled = PUSH(.cancel_reason = "asked");
    assert_int_equal(baseline(BUILDS(PUSH(), cancelled, RERUN())), 1);
    assert_int_equal(baseline(BUILDS(cancelled, cancelled, RERUN())), 2);
}

TEST(a_bisects_build_has_no_baseline)
{
    assert_int_equal(baseline(BUILDS(PUSH(), {.kind = REQUEST_BISECT, .chosen_cells = TRUE})), 0);
}

static Axes *axes_of_cell(int index)
{
    Axes *axes = axes_new();
    axes_set(axes, "cell", (char[]){(char)('0' + index), 0});
    return axes;
}

/* The builds are a whole build and its re-runs, with a space between. Each has a letter for each cell: P
 * passed, F failed, E had an error, U is unsupported, a failed but is allowed to, n passed with no card, and
 * a dot was not built. Returns whether the last re-run sets the status. */
static gboolean sets_status_if(const char *story, gboolean requires_every_card)
{
    const char *text =
        requires_every_card ? "{build: make, gpu_test: {run: t, require: all}}" : "build: make";
    g_autoptr(Recipe) recipe = recipe_parse(RECIPE_FILE, text, strlen(text), NULL);
    static const CellState STATES[] = {['P'] = CELL_PASSED, ['n'] = CELL_PASSED, ['F'] = CELL_FAILED,
                                       ['a'] = CELL_FAILED, ['E'] = CELL_ERROR,  ['U'] = CELL_UNSUPPORTED};
    g_auto(GStrv) words = g_strsplit(story, " ", -1);
    guint count = g_strv_length(words);
    g_autofree BuildSummary *summaries = g_new(BuildSummary, count);
    g_autoptr(GPtrArray) results = g_ptr_array_new_with_free_func((GDestroyNotify)cell_result_free);
    g_autoptr(GPtrArray) chosen = g_ptr_array_new_with_free_func((GDestroyNotify)axes_free);
    for (guint build = 0; build < count; build++) {
        summaries[build] = build ? (BuildSummary)RERUN() : (BuildSummary)PUSH();
        summaries[build].state = strchr(words[build], 'F') ? BUILD_FAILED : BUILD_PASSED;
        for (int cell = 0; words[build][cell]; cell++) {
            guchar letter = words[build][cell];
            if (letter == '.')
                continue;
            g_autoptr(Axes) axes = axes_of_cell(cell);
            CellResult result = {build + 1, axes_key(axes), STATES[letter], letter == 'a', letter == 'P'};
            g_ptr_array_add(results, g_memdup2(&result, sizeof result));
            if (build == count - 1)
                g_ptr_array_add(chosen, g_steal_pointer(&axes));
        }
    }
    g_autoptr(GPtrArray) builds = newest_first(summaries, count);
    return rerun_replaces_baseline(
        &(RerunFacts){&summaries[count - 1], &summaries[0], builds, chosen, results, recipe});
}

static gboolean sets_status(const char *story)
{
    return sets_status_if(story, FALSE);
}

TEST(a_rerun_must_cover_every_cell_that_kept_the_build_from_passing)
{
    assert_true(sets_status("PFE .PP"));
    assert_true(sets_status("PFE .FP"));
    assert_false(sets_status("PFE .P."));
    assert_false(sets_status("PFE P.."));
}

TEST(a_rerun_need_not_cover_unsupported_cells_or_allowed_failures)
{
    assert_true(sets_status("FUa P.."));
    assert_true(sets_status("PU P."));
}

TEST(earlier_reruns_update_the_cells_that_passed_or_failed_in_them)
{
    assert_true(sets_status("FF P. .P"));
    assert_false(sets_status("FF E. .P"));
    assert_false(sets_status("FF P. F. .P"));
    assert_false(sets_status("PF F. .P"));
    assert_true(sets_status("PP F. P."));
}

TEST(if_every_cell_had_passed_a_rerun_must_fail_or_cover_them_all)
{
    assert_false(sets_status("PP P."));
    assert_true(sets_status("PP F."));
    assert_true(sets_status("PP PP"));
}

TEST(a_cell_that_reached_no_card_must_be_covered_if_the_recipe_requires_every_card)
{
    assert_true(sets_status_if("nF .P", FALSE));
    assert_false(sets_status_if("nF .P", TRUE));
    assert_true(sets_status_if("nF P. .P", TRUE));
}

TEST(a_baseline_with_no_cell_to_build_is_not_replaced)
{
    assert_false(sets_status("UU F."));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_commit_with_no_build_has_no_status),
        cmocka_unit_test(the_newest_build_of_a_tier_replaces_the_older_ones),
        cmocka_unit_test(a_small_tier_that_passes_hides_neither_a_failure_nor_an_unfinished_build),
        cmocka_unit_test(a_failure_is_worse_than_an_unfinished_build_which_is_worse_than_an_error),
        cmocka_unit_test(forks_then_cancelled_builds_then_mistaken_requests_count_only_if_nothing_else_does),
        cmocka_unit_test(a_push_that_ended_without_a_plan_counts_only_while_it_is_the_newest),
        cmocka_unit_test(a_rerun_is_compared_with_the_last_whole_build_of_its_tier),
        cmocka_unit_test(a_cancelled_build_is_the_baseline_only_if_there_is_no_other),
        cmocka_unit_test(a_bisects_build_has_no_baseline),
        cmocka_unit_test(a_rerun_must_cover_every_cell_that_kept_the_build_from_passing),
        cmocka_unit_test(a_rerun_need_not_cover_unsupported_cells_or_allowed_failures),
        cmocka_unit_test(earlier_reruns_update_the_cells_that_passed_or_failed_in_them),
        cmocka_unit_test(if_every_cell_had_passed_a_rerun_must_fail_or_cover_them_all),
        cmocka_unit_test(a_cell_that_reached_no_card_must_be_covered_if_the_recipe_requires_every_card),
        cmocka_unit_test(a_baseline_with_no_cell_to_build_is_not_replaced),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
