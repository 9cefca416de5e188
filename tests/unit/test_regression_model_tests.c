/* Random histories of one cell, whose step has the tests a, b and c. The replay of b's failure must agree
 * with a model of the rules. test_regression_model.c covers several cells, and the order of builds. */
#include "matrix/history/regression_replay.h"
#include "tests/unit/history_support.h"
#include "tests/unit/unit.h"

#define SEEDS 1500
#define BUILDS 12

typedef enum {
    PASSES,
    REUSES_A_PASS,
    FAILS,
    FAILS_UNCONFIRMED,
    IS_SKIPPED,
    IS_REMOVED,
    IS_NOT_REACHED, /* a fails, and the runner stops */
    PASSES_BUT_C_FAILS,
    FATE_COUNT,
} Fate;

/* The results of a, b and c: passed, failed, skipped, or not run. */
static const char *const RESULTS[] = {
    [PASSES] = "ppp",     [REUSES_A_PASS] = "ppp", [FAILS] = "pfp",          [FAILS_UNCONFIRMED] = "pfp",
    [IS_SKIPPED] = "psp", [IS_REMOVED] = "p-p",    [IS_NOT_REACHED] = "f--", [PASSES_BUT_C_FAILS] = "ppf",
};

typedef enum {
    COUNTS_ONLY, /* the output names only the tests that fail */
    NAMED,
} Knowledge;

static void add_test(Outcome *outcome, const char *name, TestState state, const char *signature, Fate fate)
{
    TestResult *test = test_result_new(STEP_TEST, name);
    test_result_add_try(test, state, 0);
    test->signature = g_strdup(signature);
    test->unconfirmed = state == TEST_FAILED && fate == FAILS_UNCONFIRMED;
    g_ptr_array_add(outcome->tests, test);
}

static void play_out(Outcome *outcome, Fate fate, Knowledge knowledge)
{
    gboolean failed = strchr(RESULTS[fate], 'f') != NULL;
    outcome->state = failed ? CELL_FAILED : CELL_PASSED;
    outcome->reused_from.build = fate == REUSES_A_PASS;
    Step *step = outcome_add_step(outcome, STEP_TEST, failed ? STEP_FAILED : STEP_PASSED);
    for (int i = 0; i < 3; i++) {
        char result = RESULTS[fate][i], name[] = {(char)('a' + i), '\0'};
        case_counts_add(&step->counted, &(CaseCounts){result == 'p', result == 'f', result == 's'});
        if (knowledge == NAMED && result != '-')
            add_test(outcome, name,
                     result == 'p'   ? TEST_PASSED
                     : result == 'f' ? TEST_FAILED
                                     : TEST_SKIPPED,
                     result == 'f' ? name : NULL, fate);
        if (result != 'f')
            continue;
        Failure *failure = g_new(Failure, 1);
        *failure = (Failure){.signature = g_strdup(name),
                             .category = CATEGORY_TEST_FAILURE,
                             .step = g_strdup(STEP_TEST),
                             .test = g_strdup(name)};
        g_ptr_array_add(outcome->failures, failure);
    }
    add_test(outcome, STEP_TEST, failed ? TEST_FAILED : TEST_PASSED,
             failed ? outcome_root_cause(outcome)->signature : NULL, fate);
}

/* As the store would give it back. */
static ResultSummary *summarize(Fate fate, Knowledge knowledge)
{
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func((GDestroyNotify)cell_free);
    Cell *cell = cell_new(axes_new());
    play_out(&cell->outcome, fate, knowledge);
    g_ptr_array_add(cells, cell);
    g_autoptr(ResultSummary) summary = result_summary_new(cells);
    g_autoptr(json_t) json = result_summary_to_json(summary);
    return result_summary_from_json(json);
}

/* Builds are numbered from 1, and 0 is none. */
typedef struct {
    int good, first_bad;
    int failed_commit; /* of the latest failure, while the regression is open; else 0 */
    GString *episodes; /* "2..3 fixed 5; " for each, and "2..3 " for one that is open */
} Model;

static void model_build(Model *model, int build, int commit, Fate fate, Knowledge knowledge)
{
    gboolean open = model->failed_commit != 0;
    if (fate == FAILS || fate == FAILS_UNCONFIRMED) {
        gboolean counts = fate == FAILS || model->first_bad;
        model->first_bad = model->first_bad ? model->first_bad : build;
        if (counts && !open)
            g_string_append_printf(model->episodes, "%d..%d ", model->good, model->first_bad);
        model->failed_commit = counts ? commit : 0;
        return;
    }
    gboolean shows_nothing = fate == IS_NOT_REACHED || (fate == IS_SKIPPED && knowledge == NAMED) ||
                             (fate == REUSES_A_PASS && commit == model->failed_commit) ||
                             (fate == PASSES_BUT_C_FAILS && knowledge == COUNTS_ONLY && open);
    if (shows_nothing)
        return;
    if (open)
        g_string_append_printf(model->episodes, "%s %d; ", RESULTS[fate][1] == 'p' ? "fixed" : "dropped",
                               build);
    *model = (Model){.good = build, .episodes = model->episodes};
}

static char *describe_replay(const FakeHistory *history)
{
    g_autoptr(Timeline) timeline = fake_history_timeline(history);
    g_autoptr(GPtrArray) episodes = regression_replay(timeline, &(FailureKey){"b", STEP_TEST, "b"});
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < episodes->len; i++) {
        const ReplayedEpisode *episode = episodes->pdata[i];
        const Transition *range = &g_array_index(episode->transitions, Transition, 0);
        g_string_append_printf(text, "%d..%d ", (int)range->last_good.entry->record->build,
                               (int)range->first_bad.entry->record->build);
        if (episode->closed_by)
            g_string_append_printf(text, "%s %d; ", REGRESSION_STATE_NAMES[episode->state],
                                   (int)episode->closed_by->record->build);
    }
    return g_string_free(text, FALSE);
}

static void check_history(guint32 seed, Knowledge knowledge, ResultSummary *const *summaries, GString *all)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(FakeHistory) history = fake_history_new(BUILDS);
    g_autoptr(GString) episodes = g_string_new(NULL);
    Model model = {.episodes = episodes};
    Fate fate = PASSES;
    for (int build = 1, commit = 1; build <= BUILDS; build++) {
        g_autofree char *name = g_strdup_printf("%d", commit);
        fake_history_build(history, name, MAIN, "p")->result_summary = summaries[fate];
        model_build(&model, build, commit, fate, knowledge);
        commit += g_rand_int_range(random, 0, 3) > 0;
        if (g_rand_int_range(random, 0, 3) > 0)
            fate = g_rand_int_range(random, 0, FATE_COUNT);
    }
    g_autofree char *replayed = describe_replay(history);
    if (!g_str_equal(replayed, episodes->str))
        fail_msg("seed %u: the model says \"%s\", and the replay \"%s\"", seed, episodes->str, replayed);
    g_string_append(all, replayed);
}

TEST(only_a_test_that_ran_and_passed_fixes_and_only_a_confirmed_failure_opens)
{
    for (Knowledge knowledge = COUNTS_ONLY; knowledge <= NAMED; knowledge++) {
        g_autoptr(GPtrArray) summaries = g_ptr_array_new_with_free_func((GDestroyNotify)result_summary_free);
        for (Fate fate = 0; fate < FATE_COUNT; fate++)
            g_ptr_array_add(summaries, summarize(fate, knowledge));
        g_autoptr(GString) all = g_string_new(NULL);
        for (guint32 seed = 0; seed < SEEDS; seed++)
            check_history(seed, knowledge, (ResultSummary **)summaries->pdata, all);
        assert_true(strstr(all->str, "fixed") && strstr(all->str, "dropped"));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_test_that_ran_and_passed_fixes_and_only_a_confirmed_failure_opens),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
