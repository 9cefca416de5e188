/* Which of a test's runs say how it stands. */
#include "matrix/history/latest_result.h"
#include "tests/unit/unit.h"

#define ON_MAIN(build, commit, cell, state)                       \
    {                                                             \
        build, commit, cell, STANDING_DEFAULT_BRANCH, TRUE, state \
    }
#define RERUN(build, commit, cell, state)                          \
    {                                                              \
        build, commit, cell, STANDING_DEFAULT_BRANCH, FALSE, state \
    }

static LatestResult find(const PlacedRun *runs, guint count)
{
    g_autoptr(GArray) list = g_array_new(FALSE, FALSE, sizeof(PlacedRun));
    return latest_result_find(g_array_append_vals(list, runs, count));
}

TEST(a_failure_in_one_cell_of_the_tip_outweighs_all_that_ran_later)
{
    const PlacedRun runs[] = {
        {6, "old", "a", STANDING_NO_REF, TRUE, TEST_PASSED},
        {5, "topic", "a", STANDING_OTHER_REF, TRUE, TEST_PASSED},
        RERUN(4, "old", "a", TEST_PASSED),
        ON_MAIN(1, "old", "a", TEST_PASSED),
        ON_MAIN(2, "tip", "b", TEST_PASSED),
        ON_MAIN(2, "tip", "a", TEST_FAILED),
    };
    LatestResult result = find(runs, G_N_ELEMENTS(runs));
    assert_int_equal(result.state, TEST_FAILED);
    assert_int_equal(result.build, 2);
    assert_int_equal(result.cells, 2);
    assert_int_equal(result.failing, 1);
    assert_int_equal(find(runs, 2).build, 5);
    assert_int_equal(find(runs, 0).build, 0);
}

TEST(a_rerun_replaces_the_result_of_its_cell)
{
    const PlacedRun runs[] = {ON_MAIN(3, "tip", "b", TEST_SKIPPED), RERUN(2, "tip", "a", TEST_PASSED),
                              ON_MAIN(1, "tip", "a", TEST_FAILED)};
    LatestResult result = find(runs, G_N_ELEMENTS(runs));
    assert_int_equal(result.state, TEST_PASSED);
    assert_int_equal(result.failing, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_failure_in_one_cell_of_the_tip_outweighs_all_that_ran_later),
        cmocka_unit_test(a_rerun_replaces_the_result_of_its_cell),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
