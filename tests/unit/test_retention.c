#include "tests/unit/unit.h"

#include "daemon/service/retention.h"

#define NOW 100000

/* Newest first, and aged 10, 20, 30 and 40 seconds. */
static const RetentionItem FOUR[] = {
    {1, 90000, 100, FALSE}, {2, 80000, 100, FALSE}, {3, 70000, 100, TRUE}, {4, 60000, 100, FALSE}};

static void assert_chosen(const RetentionItem *items, guint count, Quota quota, const char *expected)
{
    g_autoptr(GArray) list =
        g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(RetentionItem)), items, count);
    retention_choose(list, &quota, NOW);
    g_autoptr(GString) ids = g_string_new(NULL);
    for (guint i = 0; i < list->len; i++)
        g_string_append_printf(ids, "%d", (int)g_array_index(list, RetentionItem, i).id);
    assert_string_equal(ids->str, expected);
}

TEST(the_oldest_go_first_and_what_is_needed_counts_but_stays)
{
    assert_chosen(FOUR, 4, (Quota){0, 0}, "");
    assert_chosen(FOUR, 4, (Quota){20, 0}, "4");
    assert_chosen(FOUR, 4, (Quota){19, 0}, "42");
    assert_chosen(FOUR, 4, (Quota){0, 400}, "");
    assert_chosen(FOUR, 4, (Quota){0, 299}, "42");
    assert_chosen(FOUR, 4, (Quota){35, 300}, "4");
    assert_chosen(FOUR, 4, (Quota){0, 1}, "421");
}

TEST(what_has_lost_its_cell_goes_whatever_the_quota)
{
    assert_chosen(&(RetentionItem){.id = 7}, 1, (Quota){0, 0}, "7");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_oldest_go_first_and_what_is_needed_counts_but_stays),
        cmocka_unit_test(what_has_lost_its_cell_goes_whatever_the_quota),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
