/* The pure parts of a project's history: bisects, timelines, result summaries and the support table. */
#include "matrix/history/bisect_search.h"
#include "matrix/history/commit_graph.h"
#include "matrix/history/failure_status.h"
#include "matrix/history/support_table.h"
#include "tests/unit/unit.h"

/* `truth` has a letter for each candidate: good, bad or skipped. */
static BisectStep run_bisect(const char *truth, int *builds)
{
    int count = (int)strlen(truth);
    g_autofree BisectMark *probes = g_new0(BisectMark, count);
    BisectStep step;
    for (*builds = 0; (step = bisect_step(probes, count)).state == BISECT_RUNNING; ++*builds)
        probes[step.next] = truth[step.next] == 'g'   ? BISECT_MARK_GOOD
                            : truth[step.next] == 'b' ? BISECT_MARK_BAD
                                                      : BISECT_MARK_SKIPPED;
    return step;
}

TEST(any_culprit_among_16_is_found_and_confirmed_in_5_builds)
{
    for (int culprit = 1, builds; culprit <= 16; culprit++) {
        char truth[] = "bbbbbbbbbbbbbbbbb";
        memset(truth, 'g', culprit);
        BisectStep step = run_bisect(truth, &builds);
        assert_int_equal(step.state, BISECT_FOUND);
        assert_int_equal(step.first_bad, culprit);
        assert_in_range(builds, 4, 5);
    }
}

TEST(a_bisect_blames_no_commit_that_it_could_not_confirm)
{
    int builds;
    assert_int_equal(run_bisect("gssssgbb", &builds).first_bad, 6);
    assert_int_equal(run_bisect("ggssbb", &builds).state, BISECT_INCONCLUSIVE);
    assert_int_equal(run_bisect("sbbb", &builds).state, BISECT_INCONCLUSIVE);
    assert_int_equal(run_bisect("gggg", &builds).state, BISECT_INCONCLUSIVE);
    assert_int_equal(run_bisect("bbbb", &builds).state, BISECT_FAILS_THROUGHOUT);
    g_autofree char *hopeless = g_strnfill(1000, 's');
    assert_int_equal(run_bisect(hopeless, &builds).state, BISECT_INCONCLUSIVE);
    assert_int_equal(builds, BISECT_MAX_BUILDS);
}

static void assert_line(const CommitGraph *commit_graph, const char *waypoint, const char *expected)
{
    g_autoptr(GPtrArray) waypoints = g_ptr_array_new();
    g_ptr_array_add(waypoints, (char *)waypoint);
    g_autoptr(GPtrArray) line = commit_graph_chain(commit_graph, "merge", waypoints);
    g_ptr_array_add(line, NULL);
    g_autofree char *text = g_strjoinv(" ", (char **)line->pdata);
    assert_string_equal(text, expected);
}

TEST(a_line_leaves_first_parents_only_to_pass_through_what_was_built)
{
    g_autoptr(CommitGraph) commit_graph = commit_graph_new();
    commit_graph_add(commit_graph, "merge", "mine theirs");
    commit_graph_add(commit_graph, "mine", "root");
    commit_graph_add(commit_graph, "theirs", "root");
    commit_graph_add(commit_graph, "root", "");
    assert_line(commit_graph, "root", "merge mine root");
    assert_line(commit_graph, "theirs", "merge theirs root");
    assert_line(commit_graph, "dropped", "merge mine root");
}

static Cell *add_cell(GPtrArray *cells, const char *sm, CellState state)
{
    Cell *cell = cell_new(axes_new());
    axes_set(cell->axes, AXIS_SM, sm);
    cell->outcome.state = state;
    g_ptr_array_add(cells, cell);
    return cell;
}

static void add_test(Outcome *outcome, const char *name, TestState state, gboolean flaky)
{
    TestResult *test = test_result_new(STEP_TEST, name);
    test_result_add_try(test, state, 0);
    test->flaky = flaky;
    g_ptr_array_add(outcome->tests, test);
    ((Step *)outcome->steps->pdata[0])->tests[state]++;
    if (state != TEST_FAILED)
        return;
    Failure *failure = g_new(Failure, 1);
    *failure = (Failure){.signature = g_strdup(name), .step = g_strdup(STEP_TEST), .test = g_strdup(name)};
    test->signature = g_strdup(name);
    g_ptr_array_add(outcome->failures, failure);
}

TEST(a_test_that_was_skipped_flaky_or_never_reached_is_evidence_for_neither_side)
{
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func((GDestroyNotify)cell_free);
    Outcome *outcome = &add_cell(cells, "80", CELL_FAILED)->outcome;
    outcome_add_step(outcome, STEP_TEST, STEP_FAILED);
    add_test(outcome, "fails", TEST_FAILED, FALSE);
    add_test(outcome, "passes", TEST_PASSED, FALSE);
    add_test(outcome, "skips", TEST_SKIPPED, FALSE);
    add_test(outcome, "flakes", TEST_FAILED, TRUE);
    g_autoptr(ResultSummary) result_summary = result_summary_new(cells);

    static const struct {
        const char *test;
        FailureStatus sign;
    } CASES[] = {{"fails", FAILURE_PRESENT},
                 {"passes", FAILURE_ABSENT},
                 {"skips", FAILURE_UNDECIDED},
                 {"flakes", FAILURE_UNDECIDED},
                 {"unreached", FAILURE_UNDECIDED}};
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++)
        assert_int_equal(
            result_summary_status(result_summary, 0, &(FailureKey){CASES[i].test, STEP_TEST, CASES[i].test}),
            CASES[i].sign);
}

TEST(a_summary_keeps_the_form_that_released_databases_hold)
{
    static const char STORED[] =
        "{\"cells\":[{\"key\":\"k\",\"state\":\"failed\",\"steps\":{\"build\":1,\"test\":2},"
        "\"signatures\":{\"s\":2},\"unproven\":{\"a\":true},\"bearers\":{\"s\":{\"a\":true}},\"roster\":1}],"
        "\"rosters\":[{},{\"test\":{\"b\":true,\"c\":true}}]}";
    g_autoptr(json_t) stored = json_loads(STORED, 0, NULL);
    g_autoptr(ResultSummary) summary = result_summary_from_json(stored);
    assert_int_equal(result_summary_status(summary, 0, &(FailureKey){"s", STEP_TEST, "a"}), FAILURE_PRESENT);
    assert_int_equal(result_summary_status(summary, 0, &(FailureKey){"t", STEP_TEST, "b"}), FAILURE_ABSENT);
    assert_int_equal(result_summary_status(summary, 0, &(FailureKey){"t", STEP_TEST, "d"}),
                     FAILURE_UNDECIDED);
    g_autoptr(json_t) again = result_summary_to_json(summary);
    g_autofree char *text = encode_document(again);
    assert_string_equal(text, STORED);
}

TEST(the_support_table_splits_fat_cells_and_lets_a_failure_outweigh_a_pass)
{
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func((GDestroyNotify)cell_free);
    Outcome *fat = &add_cell(cells, "80+90", CELL_PASSED)->outcome;
    outcome_add_architecture(fat, "80", CELL_PASSED, EVIDENCE_COMPILED);
    outcome_add_architecture(fat, "90", CELL_PASSED, EVIDENCE_RAN);
    Outcome *broken = &add_cell(cells, "60+100", CELL_FAILED)->outcome;
    outcome_add_architecture(broken, "60", CELL_FAILED, EVIDENCE_NONE);
    outcome_add_architecture(broken, "100", CELL_PASSED, EVIDENCE_LINK_CHECKED);
    add_cell(cells, "60", CELL_PASSED)->outcome.evidence = EVIDENCE_RAN_JIT;
    add_cell(cells, "75", CELL_PASSED)->outcome.evidence = EVIDENCE_RAN_JIT;

    g_autoptr(GPtrArray) entries = support_table_entries(cells);
    g_autoptr(GHashTable) current = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_autofree char *table = support_table_to_markdown(entries, current);
    assert_contains(table, "| sm_60 | sm_75 | sm_80 | sm_90 | sm_100 |");
    assert_contains(table, "| failed † | ran-jit † | compiled † | ran † | link-checked † |");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_culprit_among_16_is_found_and_confirmed_in_5_builds),
        cmocka_unit_test(a_bisect_blames_no_commit_that_it_could_not_confirm),
        cmocka_unit_test(a_line_leaves_first_parents_only_to_pass_through_what_was_built),
        cmocka_unit_test(a_test_that_was_skipped_flaky_or_never_reached_is_evidence_for_neither_side),
        cmocka_unit_test(a_summary_keeps_the_form_that_released_databases_hold),
        cmocka_unit_test(the_support_table_splits_fat_cells_and_lets_a_failure_outweigh_a_pass),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
