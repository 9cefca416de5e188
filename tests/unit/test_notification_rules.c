#include "tests/unit/unit.h"

#include "matrix/history/notification_rules.h"

static gboolean is_due(gboolean was_open, RegressionState state, gboolean inherited)
{
    return notification_is_due(
        &(RegressionChange){.was_open = was_open, .inherited = inherited, .state = state});
}

TEST(listeners_hear_when_a_regression_opens_and_closes)
{
    assert_true(is_due(FALSE, REGRESSION_OPEN, FALSE));
    assert_true(is_due(TRUE, REGRESSION_FIXED, FALSE));
    assert_true(is_due(TRUE, REGRESSION_DROPPED, FALSE));
}

TEST(listeners_hear_nothing_while_a_regression_stays_open)
{
    assert_false(is_due(TRUE, REGRESSION_OPEN, FALSE));
    assert_false(is_due(TRUE, REGRESSION_OPEN, TRUE));
}

TEST(listeners_hear_nothing_of_a_regression_that_was_over_when_it_was_found)
{
    assert_false(is_due(FALSE, REGRESSION_FIXED, FALSE));
    assert_false(is_due(FALSE, REGRESSION_DROPPED, FALSE));
}

TEST(an_inherited_regression_closes_in_silence)
{
    assert_false(is_due(TRUE, REGRESSION_FIXED, TRUE));
}

TEST(muting_stops_a_notification_that_still_waits)
{
    assert_true(notification_is_still_wanted(&(Regression){.muted = FALSE}));
    assert_false(notification_is_still_wanted(&(Regression){.muted = TRUE}));
}

#define COMMIT "0123456789abcdef0123456789abcdef01234567"

TEST(a_status_needs_a_forge_with_a_repository_and_a_token)
{
    assert_true(commit_status_is_due(&(Forge){.repo = "a/b", .token = "t"}, COMMIT));
    assert_false(commit_status_is_due(&(Forge){.repo = "a/b"}, COMMIT));
    assert_false(commit_status_is_due(&(Forge){.token = "t"}, COMMIT));
    assert_false(commit_status_is_due(NULL, COMMIT));
}

TEST(a_status_waits_for_the_commit_as_git_spells_it)
{
    const Forge forge = {.repo = "a/b", .token = "t"};
    assert_false(commit_status_is_due(&forge, NULL));
    assert_false(commit_status_is_due(&forge, "0123456"));
    assert_false(commit_status_is_due(&forge, "0123456789ABCDEF0123456789ABCDEF01234567"));
    assert_false(commit_status_is_due(&forge, COMMIT "^"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(listeners_hear_when_a_regression_opens_and_closes),
        cmocka_unit_test(listeners_hear_nothing_while_a_regression_stays_open),
        cmocka_unit_test(listeners_hear_nothing_of_a_regression_that_was_over_when_it_was_found),
        cmocka_unit_test(an_inherited_regression_closes_in_silence),
        cmocka_unit_test(muting_stops_a_notification_that_still_waits),
        cmocka_unit_test(a_status_needs_a_forge_with_a_repository_and_a_token),
        cmocka_unit_test(a_status_waits_for_the_commit_as_git_spells_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
