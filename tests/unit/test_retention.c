#include "tests/unit/unit.h"

#include "matrix/history/retention_rules.h"

#define NOW 100000

/* Newest first, and aged 10, 20, 30 and 40 seconds. */
static const RetentionItem FOUR[] = {
    {1, 90000, 100, FALSE}, {2, 80000, 100, FALSE}, {3, 70000, 100, TRUE}, {4, 60000, 100, FALSE}};

typedef struct {
    gint64 seconds, bytes;
} Quota;

static void assert_chosen(const RetentionItem *items, guint count, Quota quota, const char *expected)
{
    g_autoptr(GArray) list =
        g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(RetentionItem)), items, count);
    retention_choose(list, quota.seconds, quota.bytes, NOW);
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

static GArray *one_id(gint64 id)
{
    return g_array_append_val(g_array_new(FALSE, FALSE, sizeof id), id);
}

TEST(the_cells_and_mirrors_of_open_work_stay)
{
    g_autoptr(GArray) failing = one_id(3), bisected = one_id(4), unfinished = one_id(5),
                      projects = one_id(11);
    Regression regression = {.project_id = 10, .last_good_cell = 1, .first_bad_cell = 2, .cells = failing};
    const GPtrArray regressions = {(gpointer[]){&regression}, 1};
    g_auto(ProtectedIds) ids =
        retention_protect(&(OpenWork){&regressions, bisected, unfinished, projects, NOW});
    assert_int_equal(g_hash_table_size(ids.projects), 2);
    assert_true(g_hash_table_contains(ids.projects, GSIZE_TO_POINTER(10)));
    assert_true(g_hash_table_contains(ids.projects, GSIZE_TO_POINTER(11)));

    /* Cell 6 is of no open work, 7 ended during the sweep, and the last is gone from the database. */
    static const RetentionItem ITEMS[] = {{1, 9, 0, FALSE},   {2, 9, 0, FALSE}, {3, 9, 0, FALSE},
                                          {4, 9, 0, FALSE},   {5, 9, 0, FALSE}, {6, 9, 0, TRUE},
                                          {7, NOW, 0, FALSE}, {1, 0, 0, TRUE}};
    g_autoptr(GArray) items =
        g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(RetentionItem)), ITEMS, G_N_ELEMENTS(ITEMS));
    retention_mark_needed_cells(&ids, items);
    for (guint i = 0; i < items->len; i++)
        assert_int_equal(g_array_index(items, RetentionItem, i).needed, "yyyyynyn"[i] == 'y');
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_oldest_go_first_and_what_is_needed_counts_but_stays),
        cmocka_unit_test(what_has_lost_its_cell_goes_whatever_the_quota),
        cmocka_unit_test(the_cells_and_mirrors_of_open_work_stay),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
