/* A history that is longer than any one question reads of it gives the answers of the whole. */
#include "daemon/service/branches.h"
#include "daemon/service/compare.h"
#include "daemon/service/finish_build.h"
#include "daemon/service/record_build_start.h"
#include "daemon/service/trigger.h"
#include "daemon/store/builds.h"
#include "daemon/store/projects.h"
#include "daemon/store/regressions.h"
#include "matrix/model/each.h"
#include "runners/job/workspace.h"
#include "tests/unit/unit.h"

/* More than a replay covers of its own accord. */
#define FAR 600

typedef struct {
    Store *store;
    gint64 project;
    int tip; /* commit N is the child of N - 1 */
} Story;

static char *ancestry_of(int commit)
{
    return g_strdup_printf("%d %d\n", commit, commit - 1);
}

/* `ref` is NULL for a bare commit. */
static gint64 build_at(const Story *story, int commit, const char *ref, CellState state)
{
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func((GDestroyNotify)cell_free);
    Cell *cell = cell_new(axes_new());
    g_ptr_array_add(cells, cell);
    cell->outcome.state = state;
    outcome_add_step(&cell->outcome, STEP_BUILD, state == CELL_FAILED ? STEP_FAILED : STEP_PASSED);
    if (state == CELL_FAILED) {
        Failure *failure = g_new(Failure, 1);
        *failure =
            (Failure){.signature = g_strdup("a"), .text = g_strdup("error"), .step = g_strdup(STEP_BUILD)};
        g_ptr_array_add(cell->outcome.failures, failure);
    }
    g_autoptr(Source) source = source_new();
    source->ref = g_strdup(ref);
    source->commit = g_strdup_printf("%d", commit);
    g_autofree char *ancestry = ancestry_of(commit), *of_ref = ref ? ancestry_of(story->tip) : NULL;
    gint64 id = trigger_queue_build(story->store, story->project, &(BuildRequest){.ref = (char *)ref}, NULL);
    assert_true(build_save_plan(story->store, id, source, ancestry, of_ref, "build: make", cells, NULL));
    g_autoptr(Build) build = store_find_build(story->store, id, VISIBILITY_ALL, NULL);
    build->state = build_verdict(build->cells, REQUIRE_NONE, &build->reason);
    assert_true(build_finish(story->store, build, NULL));
    return id;
}

static gint64 push(Story *story, CellState state)
{
    return build_at(story, ++story->tip, "refs/heads/main", state);
}

/* Builds of bare commits lengthen the timeline, and cost no replay. */
static void pass_time(Story *story, int commits, CellState state)
{
    for (; commits > 0; commits--)
        build_at(story, ++story->tip, NULL, state);
}

/* `expected` has "GOOD..BAD FIX, " for each episode. */
static void assert_episodes(const Story *story, const char *expected)
{
    g_autoptr(Regression) regression = store_find_regression(story->store, 1, VISIBILITY_ALL, NULL);
    g_autoptr(GString) found = g_string_new(NULL);
    EACH (const Episode, episode, regression->episodes)
        g_string_append_printf(found, "%s..%s %s, ", episode->last_good, episode->first_bad,
                               episode->fixed_in ? episode->fixed_in : "open");
    assert_string_equal(found->str, expected);
}

static void episodes_stay_whole_as_they_pass_out_of_reach(void **state)
{
    Story *story = *state;
    g_autoptr(GString) expected = g_string_new(NULL);
    push(story, CELL_PASSED);
    for (int round = 0; round < 12; round++) {
        int good = story->tip;
        push(story, CELL_FAILED);
        pass_time(story, 30 + round, CELL_FAILED);
        push(story, CELL_FAILED);
        push(story, CELL_PASSED);
        g_string_append_printf(expected, "%d..%d %d, ", good, good + 1, story->tip);
        assert_episodes(story, expected->str);
        pass_time(story, 20, CELL_PASSED);
    }
    assert_true(story->tip > FAR);
}

static void what_lies_far_back_is_read_when_it_matters(void **state)
{
    Story *story = *state;
    push(story, CELL_PASSED);
    gint64 broken = push(story, CELL_FAILED);
    pass_time(story, FAR, CELL_FAILED);

    gint64 later = push(story, CELL_FAILED);
    assert_episodes(story, "1..2 open, ");
    g_autoptr(BuildComparison) comparison = compare_builds(story->store, later, 0, NULL);
    assert_int_equal(comparison->base, broken);
    g_autoptr(Build) build = store_find_build(story->store, later, VISIBILITY_ALL, NULL);
    g_autoptr(NearestCells) nearest = compare_find_nearest(story->store, build->cells->pdata[0], NULL);
    assert_string_equal(nearest->earlier->commit, "1");

    /* The fix is built after its child. */
    int fix = story->tip + 1;
    pass_time(story, 1, CELL_PASSED);
    push(story, CELL_PASSED);
    build_at(story, fix, "refs/heads/main", CELL_PASSED);
    g_autofree char *fixed = g_strdup_printf("1..2 %d, ", fix);
    assert_episodes(story, fixed);

    /* A build that is announced this late does not become the tip. */
    build_at(story, 2, "refs/heads/main", CELL_FAILED);
    assert_episodes(story, fixed);
    g_autoptr(BranchStatus) branch_status = branch_find_status(story->store, story->project, "main", NULL);
    assert_int_equal(branch_status->failed, 0);
}

static int begin(void **state)
{
    g_autofree char *folder = g_dir_make_tmp("heddle-XXXXXX", NULL);
    Story *story = *state = g_new0(Story, 1);
    Project project = {.name = "p", .url = "nowhere"};
    story->store = store_open(folder, STORE_TEMPORARY, NULL);
    gboolean saved = story->store && store_save_project(story->store, &project, NULL);
    story->project = project.id;
    return !saved;
}

static int end(void **state)
{
    g_autofree Story *story = *state;
    g_autofree char *folder = g_strdup(store_folder(story->store));
    store_close(story->store);
    workspace_remove(folder);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(episodes_stay_whole_as_they_pass_out_of_reach, begin, end),
        cmocka_unit_test_setup_teardown(what_lies_far_back_is_read_when_it_matters, begin, end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
