#include "tests/unit/unit.h"

#include "runners/job/cache/time_stamps.h"

static const TimeRange RUN = {1798614331, 1798614340};

TEST(the_usual_forms_of_a_time_are_removed)
{
    static const char *const TIMES[] = {
        "Wed Dec 30 07:05:31 UTC 2026",
        "Fri Jan  1 00:00:00 2027",
        "Wed, 30 Dec 2026 07:05:31",
        "2026-12-30T07:05:31.123456789",
        "2026/12/30 07:05:31,123",
        "07:05:31",
        "1798614331",
        "1798614340.25",
        "1798614335123",
        "1798614335123456789",
    };
    for (gsize i = 0; i < G_N_ELEMENTS(TIMES); i++) {
        g_autofree char *text = g_strdup_printf("{\"at\": \"%s\", \"size\": 12}\n", TIMES[i]);
        g_autofree char *rest = time_stamps_remove(text, RUN);
        assert_string_equal(rest, "{\"at\": \"\", \"size\": 12}\n");
    }
}

TEST(versions_and_other_numbers_stay)
{
    static const char TEXT[] = "2026-12-30 1.2.3 1798614330 1798614341 91798614335 17986143351 12:30 \xff\n";
    g_autofree char *rest = time_stamps_remove(TEXT, RUN);
    assert_string_equal(rest, TEXT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_usual_forms_of_a_time_are_removed),
        cmocka_unit_test(versions_and_other_numbers_stay),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
