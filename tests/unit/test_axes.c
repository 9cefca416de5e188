#include "tests/unit/unit.h"

#include "matrix/model/built_in_axes.h"
#include "matrix/model/cell.h"
#include "matrix/recipe/recipe.h"

static Axes *axes_of(const char *text)
{
    g_autoptr(json_t) json = json_loads(text, 0, NULL);
    return axes_from_json(json);
}

TEST(values_sort_as_people_expect)
{
    assert_true(axis_value_compare("12.9", "12.10") < 0);
    assert_true(axis_value_compare("90", "90a") < 0);
    assert_true(axis_value_compare("90a", "100") < 0);
    assert_true(axis_value_compare("gcc-9", "gcc-11") < 0);
}

TEST(the_key_ignores_the_order_of_axes)
{
    g_autoptr(Axes) a = axes_of("{\"cuda\": \"12.10\", \"std\": \"17\"}");
    g_autoptr(Axes) b = axes_of("{\"std\": \"17\", \"cuda\": \"12.10\"}");
    g_autofree char *key_a = axes_key(a), *key_b = axes_key(b), *label = axes_label(a);
    assert_string_equal(key_a, key_b);
    assert_string_equal(label, "cuda-12.10 std=17");
}

TEST(a_selector_takes_any_value_of_every_axis_that_it_names)
{
    g_autoptr(Axes) axes = axes_of("{\"cuda\": \"12.9\", \"sm\": \"80+86\"}");
    g_autoptr(Selector) selector = selector_new();
    assert_true(selector_matches(selector, axes));
    selector_add(selector, "cuda", "13.0");
    assert_false(selector_matches(selector, axes));
    selector_add(selector, "cuda", "12.9");
    assert_true(selector_matches(selector, axes));
    selector_add(selector, "sm", "80");
    assert_false(selector_matches(selector, axes));
}

TEST(a_cell_survives_json_even_with_broken_text)
{
    g_autoptr(Cell) cell = cell_new(axes_of("{\"sm\": \"80+86\"}"));
    outcome_set_state(&cell->outcome, CELL_FAILED, "bad \xff byte");
    outcome_add_step(&cell->outcome, STEP_BUILD, STEP_FAILED)->line = 3;
    outcome_add_architecture(&cell->outcome, "80", CELL_PASSED, EVIDENCE_COMPILED);

    g_autoptr(json_t) json = cell_to_json(cell);
    g_autoptr(Cell) copy = cell_from_json(json);
    g_autoptr(json_t) again = cell_to_json(copy);
    assert_true(json_equal(json, again));
    assert_string_equal(copy->outcome.reason, "bad \uFFFD byte");
    assert_int_equal(outcome_find_step(&copy->outcome, STEP_BUILD)->line, 3);
}

TEST(a_recipes_matrix_has_a_key_for_each_built_in_axis)
{
    for (BuiltInAxisId id = 0; id < BUILT_IN_COUNT; id++) {
        assert_int_equal(built_in_axis_find(BUILT_IN_AXES[id].name)->id, id);
        g_autofree char *text =
            g_strdup_printf("matrix: {%s: nonsense}\nbuild: make\n", BUILT_IN_AXES[id].name);
        g_autoptr(GError) error = NULL;
        g_autoptr(Recipe) recipe = recipe_parse(RECIPE_FILE, text, strlen(text), &error);
        assert_null(recipe);
        g_autofree char *complaint = g_strdup_printf("unknown %s \"nonsense\"", BUILT_IN_AXES[id].noun);
        assert_contains(error->message, complaint);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_sort_as_people_expect),
        cmocka_unit_test(a_recipes_matrix_has_a_key_for_each_built_in_axis),
        cmocka_unit_test(the_key_ignores_the_order_of_axes),
        cmocka_unit_test(a_selector_takes_any_value_of_every_axis_that_it_names),
        cmocka_unit_test(a_cell_survives_json_even_with_broken_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
