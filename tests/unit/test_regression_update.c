/* The rules that turn a branch's builds into a regression, and say what it means for listeners and builds. */
#include "matrix/history/cause_history.h"
#include "matrix/history/notification_rules.h"
#include "matrix/history/regression_inheritance.h"
#include "matrix/history/regression_update.h"
#include "matrix/history/replay_window.h"
#include "matrix/model/each.h"
#include "tests/unit/history_support.h"
#include "tests/unit/unit.h"

static const FailureKey KEY = {SIGNATURE, STEP_BUILD, NULL};

/* Builds the next commits on main, one for each word of `results`. */
static void push(FakeHistory *history, const char *results)
{
    g_auto(GStrv) words = g_strsplit(results, " ", 0);
    for (GStrv word = words; *word; word++) {
        g_autofree char *commit = g_strdup_printf("%u", history->records->len + 1);
        fake_history_build(history, commit, MAIN, *word);
    }
}

static Regression *update_with(FakeHistory *history, const Regression *stored, guint lead_in,
                               gboolean from_scratch)
{
    g_autoptr(Timeline) timeline = fake_history_timeline(history);
    BranchReplay replay = {timeline, lead_in, from_scratch, fake_history_cells(history), NULL};
    g_autoptr(GPtrArray) episodes = regression_update_replay(&replay, &KEY, stored);
    return regression_update_make(&replay, SIGNATURE, episodes, stored).regression;
}

static Regression *update(FakeHistory *history, const Regression *stored)
{
    return update_with(history, stored, 0, FALSE);
}

/* `expected` has "GOOD..BAD FIX, " for each episode. */
static void assert_episodes(const Regression *regression, const char *expected)
{
    g_autoptr(GString) found = g_string_new(NULL);
    EACH (const Episode, episode, regression->episodes)
        g_string_append_printf(found, "%s..%s %s, ", episode->last_good, episode->first_bad,
                               episode->fixed_in ? episode->fixed_in : "-");
    assert_string_equal(found->str, expected);
}

TEST(a_commit_that_carried_the_good_verdict_is_no_suspect)
{
    g_autoptr(FakeHistory) history = fake_history_new(9);
    fake_history_build(history, "1", MAIN, "p");
    commit_graph_set_same_as(history->graph, "3", "1");
    fake_history_build(history, "5", MAIN, "f");
    g_autoptr(Regression) narrow = update(history, NULL);
    assert_episodes(narrow, "3..5 -, ");
    assert_int_equal(narrow->suspects, 2);

    commit_graph_set_same_as(history->graph, "5", "1");
    g_autoptr(Regression) wide = update(history, NULL);
    assert_episodes(wide, "1..5 -, ");
    assert_int_equal(wide->suspects, 4);
}

TEST(a_regression_names_its_range_and_where_it_fails)
{
    g_autoptr(FakeHistory) history = fake_history_new(9);
    fake_history_build(history, "1", MAIN, "pp");
    fake_history_build(history, "5", MAIN, "pf");
    g_autoptr(Regression) regression = update(history, NULL);
    assert_episodes(regression, "1..5 -, ");
    assert_int_equal(regression->state, REGRESSION_OPEN);
    assert_int_equal(regression->suspects, 4);
    assert_int_equal(regression->last_good_cell, 11);
    assert_int_equal(regression->first_bad_cell, 21);
    assert_contains(regression->summary, "71");

    fake_history_build(history, "3", NULL, "-p");
    regression->id = 7;
    g_autoptr(Regression) narrowed = update(history, regression);
    assert_episodes(narrowed, "3..5 -, ");
    assert_int_equal(narrowed->id, 7);
}

TEST(a_cell_that_never_passed_is_no_regression)
{
    g_autoptr(FakeHistory) history = fake_history_new(9);
    push(history, "pe pf pf");
    assert_null(update(history, NULL));
}

TEST(the_cheapest_cell_is_the_one_to_bisect)
{
    g_autoptr(FakeHistory) history = fake_history_new(9);
    push(history, "pp ff");
    const Cell *slow = ((GPtrArray *)history->cells->pdata[0])->pdata[0];
    ((Step *)slow->outcome.steps->pdata[0])->duration_ms = 1000;
    g_autoptr(Regression) regression = update(history, NULL);
    assert_int_equal(regression->first_bad_cell, 21);
}

TEST(a_closed_regression_is_saved_again_only_when_its_failures_may_have_changed)
{
    g_autoptr(FakeHistory) history = fake_history_new(9);
    push(history, "p f p");
    g_autoptr(Regression) fixed = update(history, NULL);
    assert_int_equal(fixed->closing_build, 3);
    push(history, "p");
    assert_null(update(history, fixed));
    g_autoptr(Regression) again = update_with(history, fixed, 0, TRUE);
    assert_episodes(again, "1..2 3, ");
}

TEST(an_episode_that_began_before_the_replay_is_kept_as_it_was)
{
    g_autoptr(FakeHistory) history = fake_history_new(9);
    push(history, "p f f p p f");
    g_autoptr(Regression) stored = update(history, NULL);
    push(history, "p");
    g_ptr_array_remove_range(history->records, 0, 2);
    g_autoptr(Regression) regression = update_with(history, stored, 2, FALSE);
    assert_episodes(regression, "1..2 4, 5..6 7, ");
}

TEST(a_force_push_orphans_a_regression_unless_the_failure_is_open_on_the_new_commits)
{
    for (int fails = 0; fails < 2; fails++) {
        g_autoptr(FakeHistory) history = fake_history_new(9);
        push(history, "p f");
        g_autoptr(Regression) stored = update(history, NULL);
        commit_graph_add(history->graph, "amended", "1");
        fake_history_build(history, "amended", MAIN, fails ? "f" : "o");
        g_autoptr(Timeline) timeline = fake_history_timeline(history);
        g_autoptr(GPtrArray) episodes = regression_replay(timeline, &KEY);
        assert_int_equal(regression_update_is_orphaned(timeline, episodes, stored), !fails);
    }
}

static RegressionTrigger trigger_of(int suspects, const char *input)
{
    g_autoptr(GPtrArray) differences = input_differences_new();
    input_differences_add(differences, input, NULL, NULL);
    Regression regression = {.suspects = suspects};
    regression_set_differences(&regression, differences);
    return regression.trigger;
}

TEST(the_trigger_follows_from_what_changed)
{
    assert_int_equal(trigger_of(1, "recipe"), REGRESSION_TRIGGER_CODE);
    assert_int_equal(trigger_of(1, "host_tools.cmake"), REGRESSION_TRIGGER_BOTH);
    assert_int_equal(trigger_of(1, "card.driver"), REGRESSION_TRIGGER_BOTH);
    assert_int_equal(trigger_of(0, "recipe"), REGRESSION_TRIGGER_ENVIRONMENT);
}

static int window_start(const Timeline *timeline, RegressionSpan span)
{
    g_autoptr(GArray) spans = g_array_new(FALSE, FALSE, sizeof(RegressionSpan));
    g_array_append_val(spans, span);
    return replay_window_start(timeline, spans);
}

TEST(a_replay_covers_the_recent_builds_and_each_open_regression)
{
    enum {
        BUILDS = REPLAY_RECENT_BUILDS + REPLAY_LEAD_IN_BUILDS,
        GONE = BUILDS + 1
    };
    g_autoptr(FakeHistory) history = fake_history_new(BUILDS);
    for (int i = 0; i < BUILDS; i++)
        push(history, "p");
    g_autoptr(Timeline) timeline = fake_history_timeline(history);
    assert_int_equal(window_start(timeline, (RegressionSpan){BUILDS - 1, BUILDS, FALSE}),
                     REPLAY_LEAD_IN_BUILDS);
    assert_int_equal(window_start(timeline, (RegressionSpan){10, BUILDS, FALSE}), 9);
    assert_int_equal(window_start(timeline, (RegressionSpan){10, GONE, FALSE}), -1);
    assert_int_equal(window_start(timeline, (RegressionSpan){10, GONE, TRUE}), REPLAY_LEAD_IN_BUILDS);

    g_autoptr(GArray) none = g_array_new(FALSE, FALSE, sizeof(RegressionSpan));
    assert_true(replay_window_is_complete(timeline, none));
    for (int i = 1; i < REPLAY_LEAD_IN_BUILDS; i++)
        ((BuildRecord *)history->records->pdata[i])->whole = FALSE;
    assert_false(replay_window_is_complete(timeline, none));
}

TEST(a_build_that_comes_after_its_child_does_more_than_extend_the_timeline)
{
    g_autoptr(FakeHistory) history = fake_history_new(9);
    fake_history_build(history, "1", MAIN, "p");
    fake_history_build(history, "3", MAIN, "p");
    g_autoptr(Timeline) in_order = fake_history_timeline(history);
    assert_true(replay_window_only_extends(in_order, history->records, MAIN, 2));
    fake_history_build(history, "2", MAIN, "p")->head[0] = '3';
    g_autoptr(Timeline) late = fake_history_timeline(history);
    assert_false(replay_window_only_extends(late, history->records, MAIN, 3));
}

static Regression *regression_on(const char *branch, const Episode *episode)
{
    Regression *regression = g_new(Regression, 1);
    *regression = (Regression){.branch = g_strdup(branch),
                               .state = episode->fixed_in ? REGRESSION_FIXED : REGRESSION_OPEN,
                               .episodes = episode_list_new()};
    g_ptr_array_add(regression->episodes, episode_copy(episode));
    return regression;
}

TEST(a_branch_inherits_a_regression_only_with_the_bad_commit_and_without_the_fix)
{
    static const struct {
        const char *own, *other;
        Episode episode;
        gboolean is_new_branch, inherited;
    } CASES[] = {
        {"topic", "main", {"2", "4", NULL, 0, 0}, FALSE, TRUE},
        {"topic", "main", {"2", "6", NULL, 0, 0}, FALSE, FALSE}, /* it has the fix too */
        {"topic", "main", {"1", "2", NULL, 0, 0}, FALSE, FALSE}, /* it broke before the bad commit */
        {"topic", "other", {"2", "4", NULL, 0, 0}, TRUE, TRUE},
        {"topic", "other", {"2", "4", NULL, 0, 0}, FALSE, FALSE},
        {"main", "other", {"2", "4", NULL, 0, 0}, TRUE, FALSE},
    };
    g_autoptr(FakeHistory) history = fake_history_new(9);
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(GPtrArray) others = g_ptr_array_new_with_free_func((GDestroyNotify)regression_free);
        g_ptr_array_add(others, regression_on(CASES[i].own, &CASES[i].episode));
        g_ptr_array_add(others, regression_on(CASES[i].other, &(Episode){"2", "3", "5", 0, 0}));
        assert_int_equal(
            regression_is_inherited(history->graph, others->pdata[0], others, "main", CASES[i].is_new_branch),
            CASES[i].inherited);
    }
}

TEST(listeners_hear_neither_end_of_an_inherited_regression)
{
    assert_true(notification_is_due(&(RegressionChange){.state = REGRESSION_OPEN}));
    assert_false(notification_is_due(&(RegressionChange){.inherited = TRUE, .state = REGRESSION_OPEN}));
    assert_false(notification_is_due(
        &(RegressionChange){.was_open = TRUE, .inherited = TRUE, .state = REGRESSION_FIXED}));
}

TEST(a_cause_is_new_in_the_build_that_opens_an_episode)
{
    static const struct {
        gint64 build;
        Novelty novelty;
        const char *since;
    } CASES[] = {{1, NOVELTY_UNKNOWN, "-"}, {2, NOVELTY_NEW, "b"}, {3, NOVELTY_OLD, "b"},
                 {5, NOVELTY_UNKNOWN, "-"}, {7, NOVELTY_OLD, "e"}, {8, NOVELTY_NEW, "e"},
                 {20, NOVELTY_OLD, "e"}};
    g_auto(CauseFacts) facts = {.regression = 1, .state = REGRESSION_OPEN, .episodes = episode_list_new()};
    g_ptr_array_add(facts.episodes, episode_copy(&(Episode){"a", "b", "c", 2, 3}));
    g_ptr_array_add(facts.episodes, episode_copy(&(Episode){"d", "e", NULL, 8, 7}));
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(CauseHistory) history = cause_history_new(&facts, CASES[i].build);
        assert_int_equal(history->novelty, CASES[i].novelty);
        assert_string_equal(history->since ? history->since : "-", CASES[i].since);
        assert_int_equal(history->regression, history->since ? 1 : 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_commit_that_carried_the_good_verdict_is_no_suspect),
        cmocka_unit_test(a_regression_names_its_range_and_where_it_fails),
        cmocka_unit_test(a_cell_that_never_passed_is_no_regression),
        cmocka_unit_test(the_cheapest_cell_is_the_one_to_bisect),
        cmocka_unit_test(a_closed_regression_is_saved_again_only_when_its_failures_may_have_changed),
        cmocka_unit_test(an_episode_that_began_before_the_replay_is_kept_as_it_was),
        cmocka_unit_test(a_force_push_orphans_a_regression_unless_the_failure_is_open_on_the_new_commits),
        cmocka_unit_test(the_trigger_follows_from_what_changed),
        cmocka_unit_test(a_replay_covers_the_recent_builds_and_each_open_regression),
        cmocka_unit_test(a_build_that_comes_after_its_child_does_more_than_extend_the_timeline),
        cmocka_unit_test(a_branch_inherits_a_regression_only_with_the_bad_commit_and_without_the_fix),
        cmocka_unit_test(listeners_hear_neither_end_of_an_inherited_regression),
        cmocka_unit_test(a_cause_is_new_in_the_build_that_opens_an_episode),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
