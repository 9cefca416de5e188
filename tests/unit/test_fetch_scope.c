#include "tests/unit/unit.h"

#include "matrix/model/each.h"
#include "matrix/plan/fetch_scope.h"

/* Its cells are, in order: 12.9 with sm 80 and then 90, each with py 3.12 and 3.13; then the same for 13.0.
 */
#define MATRIX "matrix: {cuda: [12.9, 13.0], sm: [80, 90], vars: {py: [3.12, 3.13]}}\n"

/* `groups` has a letter for each cell, which is the same for cells that share a fetch. `last` is what the
 * last cell's fetch gets of `env`, and then the variables that it lacks. */
static void assert_fetches(const char *text, const char *groups, const char *last)
{
    g_autofree char *whole = g_strconcat(text, "\nbuild: make\n", NULL);
    g_autoptr(Recipe) recipe = recipe_parse(RECIPE_FILE, whole, strlen(whole), NULL);
    assert_non_null(recipe);
    g_autoptr(GPtrArray) cells = recipe_cells(recipe), keys = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) letters = g_string_new(NULL), seen = g_string_new(NULL);
    gboolean one_cell = FALSE;
    EACH (const Axes, axes, cells) {
        g_autoptr(FetchScope) scope = fetch_scope_new(recipe, axes);
        guint index = keys->len;
        if (!g_ptr_array_find_with_equal_func(keys, scope->key, g_str_equal, &index))
            g_ptr_array_add(keys, g_strdup(scope->key));
        g_string_append_c(letters, (char)('a' + index));
        g_autofree char *env = g_strjoinv(" ", scope->env), *unset = g_strjoinv(" ", scope->unset);
        g_string_printf(seen, "%s|%s", env, unset);
        one_cell = scope->one_cell;
    }
    assert_string_equal(letters->str, groups);
    assert_string_equal(seen->str, last);
    assert_int_equal(one_cell, keys->len == cells->len);
}

TEST(cells_share_a_fetch_unless_their_packages_differ)
{
    assert_fetches(MATRIX "fetch: cmake -DA=$CUDAARCHS", "aaaaaaaa", "|HEDDLE_CUDA HEDDLE_VAR_PY");
    assert_fetches(MATRIX "fetch: get\npackages: python", "aaaabbbb", "|HEDDLE_VAR_PY");
    assert_fetches(MATRIX "fetch: get\npackages: python=$HEDDLE_VAR_PY", "ababcdcd", "|");
    assert_fetches(MATRIX "fetch: get\noverrides: [{where: {sm: 80}, packages: a}]", "aabbccbb",
                   "|HEDDLE_CUDA HEDDLE_VAR_PY");
    assert_fetches("matrix: {cuda: 12.9, vars: {py: 3.12}}\nfetch: get\nenv: {A: $HEDDLE_VAR_PY}", "a",
                   "A=$HEDDLE_VAR_PY|");
}

TEST(a_variable_that_the_step_names_gives_a_fetch_for_each_value)
{
    assert_fetches(MATRIX "fetch: get cu${HEDDLE_CUDA/./}", "aaaabbbb", "|HEDDLE_VAR_PY");
    assert_fetches(MATRIX "fetch: get $B\nenv: {A: $HEDDLE_VAR_PY, B: x$A}", "abababab",
                   "A=$HEDDLE_VAR_PY B=x$A|HEDDLE_CUDA");
    assert_fetches(MATRIX "fetch: get $A\noverrides: [{where: {sm: 90}, env: {A: 1}}]", "aabbaabb",
                   "A=1|HEDDLE_CUDA HEDDLE_VAR_PY");
    assert_fetches(MATRIX "fetch: get $HEDDLE_CUDA $HEDDLE_SM $HEDDLE_VAR_PY", "abcdefgh", "|");
}

TEST(a_fetch_gets_no_value_that_holds_for_only_some_of_its_cells)
{
    assert_fetches(MATRIX
                   "fetch: get\npackages: pip\nenv: {A: $HEDDLE_VAR_PY, B: x$A, C: $HEDDLE_CUDA, D: 0}\n"
                   "overrides: [{where: {sm: 90}, env: {D: 1}}, {where: {cuda: 13.0}, env: {E: 2}}]",
                   "aaaabbbb", "E=2 C=$HEDDLE_CUDA D=0|HEDDLE_VAR_PY");
    assert_fetches("matrix: {cuda: 12.9}\ninclude: [{cuda: none, task: lint}]\nfetch: get", "aa",
                   "|HEDDLE_CUDA HEDDLE_VAR_TASK");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cells_share_a_fetch_unless_their_packages_differ),
        cmocka_unit_test(a_variable_that_the_step_names_gives_a_fetch_for_each_value),
        cmocka_unit_test(a_fetch_gets_no_value_that_holds_for_only_some_of_its_cells),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
