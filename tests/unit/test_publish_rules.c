#include "tests/unit/unit.h"

#include "matrix/history/commit_status_rules.h"
#include "matrix/history/publish_rules.h"

#define TAG(...)                                                                 \
    {                                                                            \
        .event = FORGE_EVENT_TAG, .ref_name = "v1", .planned = TRUE, __VA_ARGS__ \
    }

static PublishDecision decide_after(RequestKind kind, PublishState earlier_state, const char *earlier_ref)
{
    BuildSummary build = TAG(.id = 2, .kind = kind), earlier = TAG(.id = 1, .publish = earlier_state);
    earlier.ref_name = (char *)earlier_ref;
    g_autoptr(GPtrArray) builds = g_ptr_array_new();
    g_ptr_array_add(builds, &build);
    g_ptr_array_add(builds, &earlier);
    g_autofree char *reason = NULL;
    PublishDecision decision = publish_decide(
        &(PublishFacts){.build = &build, .builds = builds, .on_ref = TRUE, .whole = TRUE}, &reason);
    assert_true((decision == PUBLISH_DECISION_RUN) == (reason == NULL));
    return decision;
}

static void only_a_person_repeats_a_step_that_began(G_GNUC_UNUSED void **state)
{
    assert_int_equal(decide_after(REQUEST_EVENT, PUBLISH_NOT_REACHED, "v1"), PUBLISH_DECISION_RUN);
    assert_int_equal(decide_after(REQUEST_EVENT, PUBLISH_PASSED, "v2"), PUBLISH_DECISION_RUN);
    assert_int_equal(decide_after(REQUEST_EVENT, PUBLISH_PASSED, "v1"), PUBLISH_DECISION_SKIP);
    assert_int_equal(decide_after(REQUEST_EVENT, PUBLISH_RUNNING, "v1"), PUBLISH_DECISION_REFUSE);
    assert_int_equal(decide_after(REQUEST_EVENT, PUBLISH_NOT_PASSED, "v1"), PUBLISH_DECISION_REFUSE);
    assert_int_equal(decide_after(REQUEST_RERUN, PUBLISH_NOT_PASSED, "v1"), PUBLISH_DECISION_RUN);
    assert_int_equal(decide_after(REQUEST_RERUN, PUBLISH_RUNNING, "v1"), PUBLISH_DECISION_REFUSE);
    assert_int_equal(decide_after(REQUEST_RERUN, PUBLISH_PASSED, "v1"), PUBLISH_DECISION_SKIP);
    assert_int_equal(decide_after(REQUEST_MANUAL, PUBLISH_PASSED, "v1"), PUBLISH_DECISION_RUN);
}

static void any_one_doubt_skips_the_step(G_GNUC_UNUSED void **state)
{
    g_autoptr(GPtrArray) none = g_ptr_array_new();
    for (int doubts = 0; doubts < 32; doubts++) {
        BuildSummary build = TAG(.kind = REQUEST_RERUN, .from_fork = doubts & 1);
        PublishFacts facts = {.build = &build,
                              .builds = none,
                              .untrusted = doubts & 2,
                              .background = doubts & 4,
                              .on_ref = !(doubts & 8),
                              .whole = !(doubts & 16)};
        g_autofree char *reason = NULL;
        assert_int_equal(publish_decide(&facts, &reason),
                         doubts ? PUBLISH_DECISION_SKIP : PUBLISH_DECISION_RUN);
    }
}

static void a_bisect_is_not_a_manual_build(G_GNUC_UNUSED void **state)
{
    static const char TEXT[] = "build: make\npublish: {run: upload, on: manual}";
    g_autoptr(Recipe) recipe = recipe_parse(RECIPE_FILE, TEXT, strlen(TEXT), NULL);
    assert_true(
        publish_is_asked_for(recipe, &(BuildRequest){.kind = REQUEST_MANUAL, .event = FORGE_EVENT_OTHER}));
    assert_false(
        publish_is_asked_for(recipe, &(BuildRequest){.kind = REQUEST_BISECT, .event = FORGE_EVENT_OTHER}));
    assert_false(
        publish_is_asked_for(recipe, &(BuildRequest){.kind = REQUEST_EVENT, .event = FORGE_EVENT_TAG}));
}

static void a_passed_push_does_not_hide_a_failure_to_publish(G_GNUC_UNUSED void **state)
{
    BuildSummary failed = TAG(.id = 1, .state = BUILD_FAILED, .publish = PUBLISH_NOT_PASSED);
    BuildSummary push = {
        .id = 2, .state = BUILD_PASSED, .event = FORGE_EVENT_PUSH, .ref_name = "main", .planned = TRUE};
    BuildSummary again = TAG(.id = 3, .state = BUILD_PASSED, .publish = PUBLISH_PASSED);
    g_autoptr(GPtrArray) builds = g_ptr_array_new();
    g_ptr_array_add(builds, &push);
    g_ptr_array_add(builds, &failed);
    assert_ptr_equal(commit_status_choose_build(builds), &failed);
    g_ptr_array_insert(builds, 0, &again);
    assert_ptr_equal(commit_status_choose_build(builds), &again);
}

static void each_cell_has_a_folder_of_its_own(G_GNUC_UNUSED void **state)
{
    g_autoptr(Axes) axes = axes_new();
    axes_set(axes, AXIS_SM, "80+90");
    axes_set(axes, "flags", "../a b,c=d");
    g_autofree char *name = publication_folder_name(axes);
    assert_string_equal(name, "sm_80+90,flags=..%2Fa%20b%2Cc%3Dd");

    g_autofree char *long_value = g_strnfill(300, 'a');
    axes_set(axes, "flags", long_value);
    g_autofree char *first = publication_folder_name(axes);
    axes_set(axes, "std", "17");
    g_autofree char *second = publication_folder_name(axes);
    assert_int_equal(strlen(first), 255);
    assert_string_not_equal(first, second);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_person_repeats_a_step_that_began),
        cmocka_unit_test(any_one_doubt_skips_the_step),
        cmocka_unit_test(a_bisect_is_not_a_manual_build),
        cmocka_unit_test(a_passed_push_does_not_hide_a_failure_to_publish),
        cmocka_unit_test(each_cell_has_a_folder_of_its_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
