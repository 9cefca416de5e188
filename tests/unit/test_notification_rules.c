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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(listeners_hear_when_a_regression_opens_and_closes),
        cmocka_unit_test(listeners_hear_nothing_while_a_regression_stays_open),
        cmocka_unit_test(listeners_hear_nothing_of_a_regression_that_was_over_when_it_was_found),
        cmocka_unit_test(an_inherited_regression_closes_in_silence),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
