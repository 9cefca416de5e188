/* Which pushes and pull requests carry an earlier verdict. Commit N is the child of N - 1. */
#include "tests/unit/unit.h"

#include "matrix/history/carry_rules.h"
#include "matrix/model/each.h"

#define COMMITS 20

static char *const WIDER_TIERS[] = {"full", NULL};

typedef struct {
    BuildSummary build;
    CarryFacts facts;
    GPtrArray *all, *own, *base, *lists;
    CommitGraph *graph;
} Story;

static void story_free(Story *story)
{
    g_ptr_array_unref(story->own);
    g_ptr_array_unref(story->base);
    g_ptr_array_unref(story->lists);
    g_ptr_array_unref(story->all);
    commit_graph_free(story->graph);
    g_free(story);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Story, story_free)

static char *commit_name(int number)
{
    g_autofree char *name = g_strdup_printf("%d", number);
    return (char *)g_intern_string(name);
}

static const GPtrArray *of_commit(gpointer context, const char *commit)
{
    Story *story = context;
    GPtrArray *found = g_ptr_array_new();
    EACH (CarryCandidate, candidate, story->all)
        if (g_str_equal(candidate->build->commit, commit))
            g_ptr_array_add(found, candidate);
    g_ptr_array_add(story->lists, found);
    return found;
}

static void candidate_free(CarryCandidate *candidate)
{
    g_free(candidate->build);
    g_free(candidate);
}

/* The event is for the last commit, whose hash is "x". */
static Story *story_new(ForgeEventKind event)
{
    Story *story = g_new(Story, 1);
    *story = (Story){
        .build = {.id = 100, .event = event, .commit = commit_name(COMMITS), .ref_name = "own"},
        .all = g_ptr_array_new_with_free_func((GDestroyNotify)candidate_free),
        .own = g_ptr_array_new(),
        .base = g_ptr_array_new(),
        .lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref),
        .graph = commit_graph_new(),
    };
    for (int commit = 2; commit <= COMMITS; commit++)
        commit_graph_add(story->graph, commit_name(commit), commit_name(commit - 1));
    story->facts = (CarryFacts){&story->build, "x",         WIDER_TIERS,  FALSE,     TRUE,
                                story->own,    story->base, story->graph, of_commit, story};
    return story;
}

/* `list` is the story's `own` or `base`, or NULL for a re-run of chosen cells. */
static CarryCandidate *add(Story *story, GPtrArray *list, int commit, const char *hash, BuildState state)
{
    CarryCandidate *candidate = g_new(CarryCandidate, 1);
    *candidate =
        (CarryCandidate){g_new(BuildSummary, 1), (char *)hash, commit_name(commit), .background = FALSE};
    *candidate->build = (BuildSummary){
        .id = story->all->len + 1,
        .state = state,
        .kind = list ? REQUEST_EVENT : REQUEST_RERUN,
        .event = list == story->base ? FORGE_EVENT_PUSH : story->build.event,
        .ref_name = list == story->base ? "base" : "own",
        .commit = commit_name(commit),
        .cancel_reason = state == BUILD_CANCELLED ? "replaced" : NULL,
        .chosen_cells = !list,
        .planned = TRUE,
    };
    g_ptr_array_insert(story->all, 0, candidate);
    if (list)
        g_ptr_array_insert(list, 0, candidate);
    return candidate;
}

/* The id of the build whose verdict is carried, or minus that of the awaited build, or 0. */
static gint64 decide(const Story *story)
{
    CarryDecision decision = carry_decide(&story->facts);
    return decision.action == CARRY_BUILD ? 0
                                          : decision.source->id * (decision.action == CARRY_WAIT ? -1 : 1);
}

TEST(only_pushes_and_pull_requests_are_carried)
{
    for (RequestKind kind = REQUEST_MANUAL; kind <= REQUEST_BISECT; kind++)
        for (int event = 0; FORGE_EVENT_KIND_NAMES[event]; event++)
            assert_int_equal(carry_is_allowed(&(BuildRequest){kind, event, .commit = "1"}),
                             kind == REQUEST_EVENT &&
                                 (event == FORGE_EVENT_PUSH || event == FORGE_EVENT_PULL_REQUEST));
}

TEST(a_branch_is_judged_against_its_last_build_only)
{
    g_autoptr(Story) story = story_new(FORGE_EVENT_PUSH);
    assert_int_equal(decide(story), 0);
    add(story, story->base, 1, "x", BUILD_PASSED);
    add(story, story->base, 2, "y", BUILD_PASSED);
    assert_int_equal(decide(story), 1);
    add(story, story->own, 3, "x", BUILD_FAILED);
    assert_int_equal(decide(story), 3);
    add(story, story->own, 4, "y", BUILD_PASSED);
    assert_int_equal(decide(story), 0);
}

TEST(the_last_build_needs_a_clear_verdict)
{
    g_autoptr(Story) story = story_new(FORGE_EVENT_PUSH);
    add(story, story->own, 1, "x", BUILD_PASSED);
    CarryCandidate *last = add(story, story->own, 2, "x", BUILD_RUNNING);
    assert_int_equal(decide(story), -2);
    last->build->state = BUILD_ERROR;
    assert_int_equal(decide(story), 0);
    last->build->state = BUILD_FAILED;
    last->has_gaps = TRUE;
    assert_int_equal(decide(story), 0);
    last->build->state = BUILD_RUNNING;
    last->build->cancel_reason = "replaced";
    assert_int_equal(decide(story), 0);
    last->build->planned = FALSE;
    assert_int_equal(decide(story), 1);
}

TEST(a_force_push_or_a_late_push_is_built)
{
    g_autoptr(Story) forced = story_new(FORGE_EVENT_PUSH), late = story_new(FORGE_EVENT_PUSH);
    add(forced, forced->own, COMMITS + 1, "x", BUILD_PASSED);
    assert_int_equal(decide(forced), 0);
    forced->build.event = FORGE_EVENT_PULL_REQUEST;
    assert_int_equal(decide(forced), 1);

    add(late, late->own, 3, "y", BUILD_FAILED);
    add(late, late->own, 2, "x", BUILD_PASSED)->head = commit_name(3);
    assert_int_equal(decide(late), 0);
}

TEST(a_commit_that_was_built_is_built_again)
{
    g_autoptr(Story) story = story_new(FORGE_EVENT_PUSH);
    add(story, story->own, COMMITS, "x", BUILD_PASSED);
    assert_int_equal(decide(story), 0);
}

TEST(another_tier_counts_only_if_it_is_whole_and_passed)
{
    g_autoptr(Story) story = story_new(FORGE_EVENT_PULL_REQUEST);
    story->build.tier = "quick";
    CarryCandidate *base = add(story, story->base, 1, "x", BUILD_PASSED);
    assert_int_equal(decide(story), 1);
    base->build->tier = "full";
    assert_int_equal(decide(story), 1);
    base->build->state = BUILD_FAILED;
    assert_int_equal(decide(story), 0);
    base->build->tier = "quick";
    assert_int_equal(decide(story), 1);
    CarryCandidate *small = add(story, story->base, 2, "x", BUILD_PASSED);
    small->build->tier = "smoke";
    assert_int_equal(decide(story), 1);
    small->build->state = BUILD_FAILED;
    assert_int_equal(decide(story), 0);
}

TEST(a_wider_tier_has_every_cell_and_every_benchmark)
{
    const char *text =
        "matrix: {sm: [80, 90]}\nbuild: make\nbenchmark: {run: bench, reports: [b.json]}\n"
        "tiers: {full: full, fast: {benchmark: false}, one: {cells: [{sm: 80}], benchmark: false}}";
    g_autoptr(Recipe) recipe = recipe_parse(RECIPE_FILE, text, strlen(text), NULL);
    g_auto(GStrv) of_all = carry_list_wider_tiers(recipe, NULL),
                  of_one = carry_list_wider_tiers(recipe, "one");
    assert_true(g_strv_equal((const char *const *)of_all, (const char *[]){"full", NULL}));
    assert_true(g_strv_equal((const char *const *)of_one, (const char *[]){"full", "fast", NULL}));
}

TEST(a_rerun_stands_if_it_sets_the_status)
{
    g_autoptr(Story) story = story_new(FORGE_EVENT_PUSH);
    add(story, story->own, 1, "x", BUILD_FAILED);
    CarryCandidate *rerun = add(story, NULL, 1, "x", BUILD_PASSED);
    assert_int_equal(decide(story), 1);
    rerun->sets_status = TRUE;
    assert_int_equal(decide(story), 2);
    rerun->hash = "another recipe";
    assert_int_equal(decide(story), 0);
}

TEST(a_failed_rerun_replaces_a_carried_pass_even_if_a_cell_has_no_verdict)
{
    g_autoptr(Story) story = story_new(FORGE_EVENT_PUSH);
    add(story, story->own, 1, "x", BUILD_PASSED);
    assert_null(carry_find_replacement(story->all, 1));
    CarryCandidate *rerun = add(story, NULL, 1, "x", BUILD_ERROR);
    rerun->sets_status = TRUE;
    assert_null(carry_find_replacement(story->all, 1));
    rerun->build->state = BUILD_FAILED;
    rerun->has_gaps = TRUE;
    assert_ptr_equal(carry_find_replacement(story->all, 1), rerun->build);
    assert_int_equal(decide(story), 0);
}

TEST(only_a_fork_takes_the_verdict_of_a_fork)
{
    g_autoptr(Story) story = story_new(FORGE_EVENT_PULL_REQUEST);
    add(story, story->own, 1, "x", BUILD_PASSED)->build->from_fork = TRUE;
    assert_int_equal(decide(story), 0);
    story->build.from_fork = TRUE;
    assert_int_equal(decide(story), 1);
}

TEST(a_push_that_publishes_needs_a_source_that_published)
{
    g_autoptr(Story) story = story_new(FORGE_EVENT_PUSH);
    story->facts.publishes = TRUE;
    add(story, story->base, 1, "x", BUILD_PASSED)->build->publish = PUBLISH_PASSED;
    assert_int_equal(decide(story), 0);
    BuildSummary *own = add(story, story->own, 2, "x", BUILD_PASSED)->build;
    assert_int_equal(decide(story), 0);
    own->publish = PUBLISH_PASSED;
    assert_int_equal(decide(story), 2);
    own->publish = PUBLISH_NOT_PASSED;
    own->state = BUILD_FAILED;
    assert_int_equal(decide(story), 0);
}

/* The matrix has two cells, and each tier but NULL has one of them. `broken` has a bit for each cell. */
static char *const TIERS[] = {NULL, "first", "second"};

static BuildState true_verdict(guint broken, const char *tier)
{
    return broken & (!tier ? 3 : tier == TIERS[1] ? 1 : 2) ? BUILD_FAILED : BUILD_PASSED;
}

static gboolean one_in(GRand *random, int count)
{
    return g_rand_int_range(random, 0, count) == 0;
}

/* A build of a fork, of other files or of some cells may say anything. */
static void add_random_build(Story *story, GRand *random, int commit, const char *hash, guint broken)
{
    static const BuildState NO_VERDICT[] = {BUILD_QUEUED, BUILD_RUNNING, BUILD_CANCELLED, BUILD_ERROR};
    char *tier = TIERS[g_rand_int_range(random, 0, 3)];
    GPtrArray *list = one_in(random, 5) ? NULL : g_rand_boolean(random) ? story->own : story->base;
    gboolean from_fork = !story->build.from_fork && one_in(random, 6), sets_status = g_rand_boolean(random);
    gboolean honest = *hash == 'x' && !from_fork && (list || sets_status);
    BuildState state = true_verdict(honest ? broken : g_rand_int(random), tier);
    CarryCandidate *candidate = add(story, list, commit, hash,
                                    one_in(random, 4) ? NO_VERDICT[g_rand_int_range(random, 0, 4)] : state);
    candidate->build->tier = tier;
    candidate->build->from_fork = from_fork;
    candidate->build->planned = candidate->build->state >= BUILD_FAILED || g_rand_boolean(random);
    candidate->sets_status = !list && sets_status;
    candidate->background = one_in(random, 8);
}

TEST(in_random_histories_a_carried_verdict_is_what_a_build_would_give)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(21);
    int counts[CARRY_VERDICT + 1] = {0};
    for (int round = 0; round < 5000; round++) {
        g_autoptr(Story) story =
            story_new(g_rand_boolean(random) ? FORGE_EVENT_PUSH : FORGE_EVENT_PULL_REQUEST);
        story->build.tier = TIERS[g_rand_int_range(random, 0, 3)];
        story->build.from_fork = story->build.event == FORGE_EVENT_PULL_REQUEST && one_in(random, 3);
        guint broken = g_rand_int(random);
        for (int left = g_rand_int_range(random, 1, 10), commit = 2; left-- > 0;) {
            commit += g_rand_int_range(random, 0, 3) - (commit > 1 && one_in(random, 4));
            add_random_build(story, random, commit, one_in(random, 4) ? "y" : "x", broken);
        }
        CarryDecision decision = carry_decide(&story->facts);
        counts[decision.action]++;
        if (decision.action == CARRY_VERDICT)
            assert_int_equal(decision.source->state, true_verdict(broken, story->build.tier));
        if (decision.action == CARRY_WAIT)
            assert_true(!build_state_is_final(decision.source->state) &&
                        decision.source->id < story->build.id);
    }
    for (int action = CARRY_BUILD; action <= CARRY_VERDICT; action++)
        assert_true(counts[action] > 200);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_pushes_and_pull_requests_are_carried),
        cmocka_unit_test(a_branch_is_judged_against_its_last_build_only),
        cmocka_unit_test(the_last_build_needs_a_clear_verdict),
        cmocka_unit_test(a_force_push_or_a_late_push_is_built),
        cmocka_unit_test(a_commit_that_was_built_is_built_again),
        cmocka_unit_test(another_tier_counts_only_if_it_is_whole_and_passed),
        cmocka_unit_test(a_wider_tier_has_every_cell_and_every_benchmark),
        cmocka_unit_test(a_rerun_stands_if_it_sets_the_status),
        cmocka_unit_test(a_failed_rerun_replaces_a_carried_pass_even_if_a_cell_has_no_verdict),
        cmocka_unit_test(only_a_fork_takes_the_verdict_of_a_fork),
        cmocka_unit_test(a_push_that_publishes_needs_a_source_that_published),
        cmocka_unit_test(in_random_histories_a_carried_verdict_is_what_a_build_would_give),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
