#include "tests/unit/unit.h"

#include "matrix/history/poll_rules.h"

#define POLLED 1000000
#define SCHEDULED "tiers: {nightly: {schedule: 0 2 * * *}}"
/* The facts of a project whose last poll succeeded, and knew of build 5. */
#define AFTER_POLL(...)                                                         \
    &(PollFacts)                                                                \
    {                                                                           \
        .was_polled = TRUE, .polled_at = POLLED, .polled_build = 5, __VA_ARGS__ \
    }

TEST(refs_are_polled_at_the_interval_even_after_a_failure)
{
    assert_true(poll_is_due(&(PollFacts){.interval = 30}, POLLED));
    assert_false(poll_is_due(AFTER_POLL(.interval = 30), POLLED + 29999));
    assert_true(poll_is_due(AFTER_POLL(.interval = 30), POLLED + 30000));
    assert_true(poll_is_due(AFTER_POLL(.interval = 30, .failed = TRUE), POLLED + 30000));
}

TEST(a_project_with_no_polling_and_no_schedule_is_never_contacted)
{
    assert_false(poll_is_due(&(PollFacts){0}, POLLED));
    assert_false(poll_is_due(&(PollFacts){.newest_build = 1, .newest_recipe = "build: make"}, POLLED));
    assert_false(poll_is_due(&(PollFacts){.own_recipe = "build: make", .newest_recipe = SCHEDULED}, POLLED));
    assert_false(poll_is_due(AFTER_POLL(.failed = TRUE), G_MAXINT));
}

TEST(schedules_are_read_again_when_the_recipe_may_have_changed)
{
    assert_true(poll_is_due(&(PollFacts){.own_recipe = SCHEDULED}, POLLED));
    assert_false(poll_is_due(AFTER_POLL(.newest_build = 5, .newest_recipe = SCHEDULED), G_MAXINT));
    assert_true(poll_is_due(AFTER_POLL(.newest_build = 6, .newest_recipe = SCHEDULED), POLLED));
    assert_true(
        poll_is_due(AFTER_POLL(.newest_build = 6, .newest_recipe = "", .has_schedules = TRUE), POLLED));
    assert_false(poll_is_due(AFTER_POLL(.own_recipe = SCHEDULED, .polled_recipe = SCHEDULED), G_MAXINT));
    assert_true(poll_is_due(AFTER_POLL(.polled_recipe = SCHEDULED, .has_schedules = TRUE), POLLED));
}

TEST(a_due_schedule_polls_but_waits_a_minute_after_a_failure)
{
    PollFacts *facts = AFTER_POLL(.has_schedules = TRUE);
    assert_false(poll_is_due(facts, G_MAXINT));
    facts->next_schedule = POLLED + 10;
    assert_false(poll_is_due(facts, POLLED + 9));
    assert_true(poll_is_due(facts, POLLED + 10));
    facts->failed = TRUE;
    assert_false(poll_is_due(facts, POLLED + 59999));
    assert_true(poll_is_due(facts, POLLED + 60000));
}

static void assert_reset(ProjectChange change, PollReset expected)
{
    PollReset reset = poll_reset_after(&change);
    assert_memory_equal(&reset, &expected, sizeof reset);
}

TEST(a_change_of_settings_forgets_only_what_it_outdates)
{
    assert_reset((ProjectChange){0}, (PollReset){0});
    assert_reset((ProjectChange){.url = TRUE, .polls_refs = TRUE}, (PollReset){.time = TRUE, .tips = TRUE});
    assert_reset((ProjectChange){.forge = TRUE, .polls_refs = TRUE}, (PollReset){.time = TRUE});
    assert_reset((ProjectChange){.credentials = TRUE}, (PollReset){.time = TRUE});
    assert_reset((ProjectChange){.forge = TRUE}, (PollReset){.time = TRUE, .tips = TRUE});
    assert_reset((ProjectChange){.default_branch = TRUE}, (PollReset){.time = TRUE, .build = TRUE});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(refs_are_polled_at_the_interval_even_after_a_failure),
        cmocka_unit_test(a_project_with_no_polling_and_no_schedule_is_never_contacted),
        cmocka_unit_test(schedules_are_read_again_when_the_recipe_may_have_changed),
        cmocka_unit_test(a_due_schedule_polls_but_waits_a_minute_after_a_failure),
        cmocka_unit_test(a_change_of_settings_forgets_only_what_it_outdates),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
