#include "matrix/gpu/card_conditions.h"
#include "tests/unit/unit.h"

#define MIB ((gint64)1 << 20)

/* Pairs of an SM clock and a load. A clock of 0 ends them. */
static ObservedClocks clocks_of(const int *pairs)
{
    g_autoptr(GArray) readings = g_array_new(FALSE, FALSE, sizeof(CardReading));
    for (; *pairs; pairs += 2)
        g_array_append_vals(readings, &(CardReading){pairs[0], 2619, pairs[1], 0}, 1);
    return observed_clocks_of_process(readings);
}

TEST(the_clock_of_a_process_is_that_under_load)
{
    assert_int_equal(clocks_of((int[]){345, 0, 345, 0, 345, 0, 1980, 0, 1755, 100, 1755, 99, 0}).sm_mhz,
                     1755);
    /* The load of the process before is still reported when the card has gone idle. */
    assert_int_equal(clocks_of((int[]){345, 80, 345, 60, 1980, 100, 0}).sm_mhz, 1980);
    assert_int_equal(clocks_of((int[]){345, 0, 345, 0, 1980, 3, 0}).sm_mhz, 1980);
    assert_int_equal(clocks_of((int[]){0}).sm_mhz, 0);
}

TEST(one_odd_process_does_not_decide_the_clock_of_a_side)
{
    g_autoptr(GArray) processes = g_array_new(FALSE, FALSE, sizeof(ObservedClocks));
    g_array_append_vals(
        processes, (ObservedClocks[]){{345, 405, FALSE}, {0}, {1980, 2619, TRUE}, {0}, {1965, 2619, TRUE}},
        5);
    ObservedClocks side = observed_clocks_of_side(processes);
    assert_int_equal(side.sm_mhz, 1965);
    assert_int_equal(side.memory_mhz, 2619);
}

TEST(clocks_differ_unless_they_are_near_unknown_or_idle)
{
    static const struct {
        ObservedClocks other;
        const char *reason;
    } CASES[] = {
        {{1965, 2619, TRUE}, NULL},
        {{0}, NULL},
        {{345, 405, FALSE}, NULL},
        {{345, 2619, TRUE}, "SM clock was 1980 MHz for the base and 345 MHz for the head"},
        {{1890, 2619, FALSE}, "1890 MHz"},
        {{1980, 1593, TRUE}, "memory clock"},
    };
    const ObservedClocks usual = {1980, 2619, TRUE};
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autofree char *reason = observed_clocks_explain_difference(&usual, &CASES[i].other);
        g_autofree char *swapped = observed_clocks_explain_difference(&CASES[i].other, &usual);
        assert_int_equal(reason != NULL, CASES[i].reason != NULL);
        assert_int_equal(swapped != NULL, reason != NULL);
        if (CASES[i].reason)
            assert_contains(reason, CASES[i].reason);
    }
}

TEST(a_program_that_the_driver_does_not_list_shows_in_memory_or_load)
{
    const CardReading quiet = {.used_memory = 600 * MIB, .percent = 2},
                      shared = {.used_memory = 1100 * MIB, .percent = 97};
    assert_null(card_reading_explain_memory(&quiet, &(CardReading){.used_memory = 604 * MIB}));
    assert_null(card_reading_explain_load(&quiet));
    g_autofree char *came = card_reading_explain_memory(&quiet, &shared);
    g_autofree char *left = card_reading_explain_memory(&shared, &quiet);
    g_autofree char *busy = card_reading_explain_load(&shared);
    assert_contains(came, "took 500");
    assert_contains(left, "freed 500");
    assert_contains(busy, "97% busy");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_clock_of_a_process_is_that_under_load),
        cmocka_unit_test(one_odd_process_does_not_decide_the_clock_of_a_side),
        cmocka_unit_test(clocks_differ_unless_they_are_near_unknown_or_idle),
        cmocka_unit_test(a_program_that_the_driver_does_not_list_shows_in_memory_or_load),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
