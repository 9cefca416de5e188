#include "daemon/scheduler/card_backlog.h"
#include "tests/unit/unit.h"

#include "daemon/scheduler/cell_queue.h"
#include "runners/toolchain/platform.h"

/* A 1 for each build that may start a cell for a card. */
static void assert_decides(const char *expected, CardBacklog *builds)
{
    int count = (int)strlen(expected);
    card_backlog_decide(builds, count);
    for (int i = 0; i < count; i++)
        assert_int_equal(builds[i].may_build, expected[i] == '1');
}

TEST(a_backlog_holds_back_only_its_own_project)
{
    assert_decides("11", (CardBacklog[]){{.project = 1, .waiting = 7, .building = 9}, {.project = 1}});
    assert_decides("001", (CardBacklog[]){{.project = 1, .waiting = 7},
                                          {.project = 1, .waiting = 1},
                                          {.project = 2, .waiting = 7}});
}

TEST(past_the_bound_for_all_each_project_still_gets_one_cell)
{
    assert_decides("0001", (CardBacklog[]){{.project = 1, .waiting = 31},
                                           {.project = 2, .waiting = 1},
                                           {.project = 3, .building = 1},
                                           {.project = 4}});
}

TEST(a_background_build_holds_back_no_other_kind)
{
    assert_decides("01", (CardBacklog[]){{.project = 1, .background = TRUE, .waiting = 40}, {.project = 1}});
    assert_decides("00", (CardBacklog[]){{.project = 1, .background = TRUE}, {.project = 1, .waiting = 8}});
}

TEST(with_a_slow_card_the_backlog_stays_bounded_and_every_cell_ends)
{
    enum {
        BUILDS = 12,
        PROJECTS = 6,
        CELLS = 200,
        SLOTS = 4
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(21);
    CardBacklog builds[BUILDS];
    int started[BUILDS] = {0}, building = 0, waiting = 0, ended = 0, most = 0;
    for (int i = 0; i < BUILDS; i++)
        builds[i] = (CardBacklog){.project = i % PROJECTS};
    for (int turn = 0; turn < 1000000 && ended < BUILDS * CELLS; turn++) {
        int i = g_rand_int_range(random, 0, BUILDS), event = g_rand_int_range(random, 0, 20);
        CardBacklog *build = &builds[i];
        card_backlog_decide(builds, BUILDS);
        if (event == 0 && build->waiting) {
            build->waiting--, waiting--, ended++;
        } else if (event < 10 && build->building) {
            build->building--, building--, build->waiting++, waiting++;
        } else if (build->may_build && building < SLOTS && started[i] < CELLS) {
            build->building++, building++, started[i]++;
        }
        most = MAX(most, waiting);
    }
    assert_int_equal(ended, BUILDS * CELLS);
    assert_in_range(most, BACKLOG_IN_ALL, BACKLOG_IN_ALL + SLOTS + PROJECTS);
}

TEST(cells_that_need_no_card_overtake_those_that_are_held_back)
{
    g_autoptr(GPtrArray) pools = g_ptr_array_new();
    g_autoptr(CellQueue) queue = cell_queue_new(&(Config){.slots = 1, .pools = pools});
    g_autoptr(Axes) axes = axes_new();
    axes_set(axes, AXIS_CPU, platform_native()->cpu);
    Cell first = {.axes = axes}, second = {.axes = axes}, lint = {.axes = axes};
    cell_queue_mark_for_card(queue, &first);
    cell_queue_mark_for_card(queue, &second);
    cell_queue_add(queue, &first);
    cell_queue_add(queue, &second);
    cell_queue_add(queue, &lint);

    assert_ptr_equal(cell_queue_take(queue, NULL), &first);
    cell_queue_hold_back(queue, TRUE);
    assert_int_equal(cell_queue_count_local(queue), 1);
    assert_ptr_equal(cell_queue_take(queue, NULL), &lint);
    assert_int_equal(cell_queue_count_local(queue), 0);
    assert_int_equal(cell_queue_count_held_back(queue), 1);
    cell_queue_hold_back(queue, FALSE);
    assert_ptr_equal(cell_queue_take(queue, NULL), &second);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_backlog_holds_back_only_its_own_project),
        cmocka_unit_test(past_the_bound_for_all_each_project_still_gets_one_cell),
        cmocka_unit_test(a_background_build_holds_back_no_other_kind),
        cmocka_unit_test(with_a_slow_card_the_backlog_stays_bounded_and_every_cell_ends),
        cmocka_unit_test(cells_that_need_no_card_overtake_those_that_are_held_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
