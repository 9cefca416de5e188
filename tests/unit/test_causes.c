#include "tests/unit/unit.h"

#include "matrix/model/each.h"
#include "matrix/verdict/causes.h"

static void add_failure(Cell *cell, const char *signature, const char *step, const char *test)
{
    Failure *failure = g_new(Failure, 1);
    *failure = (Failure){.signature = g_strdup(signature),
                         .category = test ? CATEGORY_TEST_FAILURE : CATEGORY_COMPILE_ERROR,
                         .line = 7,
                         .text = g_strdup("text"),
                         .step = g_strdup(step),
                         .test = g_strdup(test)};
    g_ptr_array_add(cell->outcome.failures, failure);
}

/* `place` is "CUDA COMPILER SM [STD]". `result` is a state, or "!SIGNATURE" for a build that failed. */
static Cell *add_cell(GPtrArray *cells, const char *place, const char *result)
{
    static const char *const NAMES[] = {AXIS_CUDA, AXIS_COMPILER, AXIS_SM, "std"};
    g_auto(GStrv) values = g_strsplit(place, " ", G_N_ELEMENTS(NAMES));
    Cell *cell = cell_new(axes_new());
    for (guint i = 0; i < G_N_ELEMENTS(NAMES) && values[i]; i++)
        axes_set(cell->axes, NAMES[i], values[i]);
    g_ptr_array_add(cells, cell);
    cell->id = cells->len;
    cell->outcome.state = decode_name(CELL_STATE_NAMES, result, CELL_FAILED);
    outcome_add_step(&cell->outcome, STEP_BUILD, result[0] == '!' ? STEP_FAILED : STEP_PASSED);
    if (result[0] == '!')
        add_failure(cell, result + 1, STEP_BUILD, NULL);
    return cell;
}

/* `rows` is "PLACE=RESULT" for each cell, joined by ", ". */
static GPtrArray *cells_of(const char *rows)
{
    GPtrArray *cells = g_ptr_array_new_with_free_func((GDestroyNotify)cell_free);
    g_auto(GStrv) each = g_strsplit(rows, ", ", -1);
    for (char **row = each; *row; row++) {
        g_auto(GStrv) parts = g_strsplit(*row, "=", 2);
        add_cell(cells, parts[0], parts[1]);
    }
    return cells;
}

/* `where` is JSON with ' for ". */
static void assert_located(const GPtrArray *cells, guint index, const char *where, const char *summary)
{
    g_autoptr(GPtrArray) causes = causes_find(cells);
    assert_true(index < causes->len);
    const Cause *cause = causes->pdata[index];
    g_autoptr(json_t) json = selector_to_json(cause->where);
    g_autofree char *found = json_dumps(json, JSON_COMPACT | JSON_ENCODE_ANY);
    assert_string_equal(g_strdelimit(found, "\"", '\''), where);
    assert_string_equal(cause->summary, summary);
}

TEST(where_names_the_axis_of_the_image_before_the_compiler_that_came_with_it)
{
    g_autoptr(GPtrArray) cells = cells_of("13.0 gcc-12 80=!a, 13.0 gcc-14 80=passed");
    Cell *older = cells->pdata[0], *newer = cells->pdata[1];
    axes_set(older->axes, "os", "old");
    axes_set(newer->axes, "os", "new");
    assert_located(cells, 0, "{'compiler':['gcc-12']}",
                   "gcc-12 (confounded with os = old: no cell tells them apart)");
    newer->outcome.in_image = TRUE;
    assert_located(cells, 0, "{'os':['old']}", "os = old (confounded with gcc-12: no cell tells them apart)");
}

TEST(where_is_the_fewest_values_that_separate_and_is_put_in_words)
{
    static const char *const CASES[][3] = {
        {"12.8 gcc-12 80=passed, 12.10 gcc-12 80=!a, 12.9 gcc-12 80=!a", "{'cuda':['12.9','12.10']}",
         "cuda >= 12.9"},
        {"12.0 gcc-12 80=!a, 12.4 gcc-12 80=!a, 12.8 gcc-12 80=passed", "{'cuda':['12.0','12.4']}",
         "cuda <= 12.4"},
        {"12.0 gcc-12 80=passed, 12.2 gcc-12 80=!a, 12.4 gcc-12 80=!a, 12.8 gcc-12 80=passed",
         "{'cuda':['12.2','12.4']}", "12.2 <= cuda <= 12.4"},
        {"12.0 gcc-12 80=!a, 12.4 gcc-12 80=passed, 12.8 gcc-12 80=!a", "{'cuda':['12.0','12.8']}",
         "cuda in {12.0, 12.8}"},
        {"12.8 gcc-12 52=passed, 12.8 gcc-12 60=passed, 12.8 gcc-12 80=passed, 12.8 clang-14 52=passed, "
         "12.8 clang-14 60=!a, 12.8 clang-14 80=!a",
         "{'compiler':['clang-14'],'sm':['60','80']}", "clang-14 and sm >= 60"},
        {"12.8 gcc-9 80=passed, 12.8 gcc-13 80=!a, 12.8 gcc-14 80=!a, 12.8 clang-18 80=passed",
         "{'compiler':['gcc-13','gcc-14']}", "gcc >= 13"},
        {"12.8 gcc-12 80=passed, 12.8 clang-14 80=!a, 12.8 clang-18 80=!a",
         "{'compiler':['clang-14','clang-18']}", "clang"},
        {"12.8 gcc-12 80 17=passed, 12.8 gcc-12 80 20=!a", "{'std':['20']}", "std = 20"},
        {"12.8 gcc-12 80=!a, 12.9 gcc-12 80=!a", "{}", "every cell"},
        {"12.8 gcc-12 80=passed, 13.0 gcc-13 80=!a", "{'cuda':['13.0']}",
         "cuda = 13.0 (confounded with gcc-13: no cell tells them apart)"},
        {"12.8 gcc-12 80=passed, 13.0 gcc-12 80=!a, 12.8 clang-14 80=!a, 13.0 clang-14 80=!a", "null",
         "cuda = 13.0 or clang-14"},
        {"12.8 gcc-12 80=passed, 13.0 gcc-12 80=!a, 12.8 gcc-13 80=!a, 13.0 gcc-13 80=passed", "null",
         "no axis separates the failing cells from the passing ones"},
        /* Evidence for neither side. */
        {"12.4 gcc-12 80=passed, 12.8 gcc-12 80=!a, 12.9 gcc-12 80=error, 13.0 gcc-12 80=!a, "
         "13.0 gcc-12 60=unsupported, 13.2 gcc-12 80=cancelled",
         "{'cuda':['12.8','13.0']}", "cuda >= 12.8"},
        {"12.8 gcc-12 80=!a, 12.9 gcc-12 80=cancelled, 13.0 gcc-12 80=cancelled", "{}",
         "every cell that got this far (seen only with cuda = 12.8)"},
        {"12.8 gcc-12 80=!a, 12.8 gcc-13 80=error, 12.8 gcc-12 90=running", "{}",
         "every cell that got this far (seen only with gcc-12 and sm = 80)"},
        {"13.0 gcc-12 80=!a, 13.0 gcc-12 60=unsupported", "{}", "every cell"},
        {"12.8 gcc-12 80=!a, 13.0 gcc-12 80=!b", "{}",
         "every cell that got this far (seen only with cuda = 12.8)"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(GPtrArray) cells = cells_of(CASES[i][0]);
        assert_located(cells, 0, CASES[i][1], CASES[i][2]);
    }
}

TEST(a_first_failure_and_each_failing_test_give_causes_widest_first)
{
    g_autoptr(GPtrArray) cells =
        cells_of("12.4 gcc-12 80=!a, 12.8 gcc-12 80=failed, 12.9 gcc-12 80=failed, 13.0 gcc-12 80=error");
    add_failure(cells->pdata[0], "later", STEP_BUILD, NULL);
    add_failure(cells->pdata[1], "one", STEP_TEST, "One");
    add_failure(cells->pdata[1], "two", STEP_TEST, "Two");
    add_failure(cells->pdata[1], "two", STEP_TEST, "Victim");
    add_failure(cells->pdata[2], "two", STEP_TEST, "Two");
    add_failure(cells->pdata[3], "ours", STEP_BUILD, NULL);
    g_autoptr(GPtrArray) causes = causes_find(cells);
    g_autoptr(GString) found = g_string_new(NULL);
    EACH (const Cause, cause, causes)
        g_string_append_printf(found, "%s*%u ", cause->signature, cause->cells->len);
    assert_string_equal(found->str, "two*2 a*1 one*1 ");

    /* The cells that got past the build are evidence, and so is one where only another test failed. */
    assert_located(cells, 1, "{'cuda':['12.4']}", "cuda = 12.4");
    assert_located(cells, 2, "{'cuda':['12.8']}", "cuda = 12.8");
}

TEST(a_cell_that_never_reached_a_card_says_nothing_of_a_gpu_test)
{
    g_autoptr(GPtrArray) cells = cells_of("12.8 gcc-12 60=passed, 12.8 gcc-12 90=failed");
    outcome_add_step(&((Cell *)cells->pdata[0])->outcome, STEP_GPU_TEST, STEP_SKIPPED);
    add_failure(cells->pdata[1], "a", STEP_GPU_TEST, "Sum");
    assert_located(cells, 0, "{}", "every cell that got this far (seen only with sm = 90)");
}

TEST(a_fat_cell_is_blamed_on_the_architectures_that_fail_alone)
{
    g_autoptr(GPtrArray) cells = cells_of("12.8 gcc-12 60+75+80=!a, 12.8 gcc-12 86+89=passed");
    Outcome *fat = &((Cell *)cells->pdata[0])->outcome;
    assert_located(cells, 0, "{'sm':['60+75+80']}", "sm = 60+75+80");
    outcome_add_architecture(fat, "60", CELL_FAILED, EVIDENCE_NONE)->signature = g_strdup("a");
    outcome_add_architecture(fat, "75", CELL_FAILED, EVIDENCE_NONE)->signature = g_strdup("a");
    outcome_add_architecture(fat, "80", CELL_PASSED, EVIDENCE_COMPILED);
    assert_located(cells, 0, "{'sm':['60','75']}", "sm <= 75");
}

TEST(a_fat_cell_whose_architectures_all_pass_alone_is_blamed_itself)
{
    g_autoptr(GPtrArray) cells = cells_of("12.8 gcc-12 80+90=!a");
    Outcome *fat = &((Cell *)cells->pdata[0])->outcome;
    outcome_add_architecture(fat, "80", CELL_PASSED, EVIDENCE_COMPILED);
    outcome_add_architecture(fat, "90", CELL_PASSED, EVIDENCE_COMPILED);
    assert_located(cells, 0, "{'sm':['80+90']}", "sm = 80+90");
}

/* Twelve axes of two values, where a cell fails if it has the bits of `pattern` under `mask`. */
static GPtrArray *cube(guint mask, guint pattern)
{
    GPtrArray *cells = g_ptr_array_new_with_free_func((GDestroyNotify)cell_free);
    for (guint bits = 0; bits < 4096; bits++) {
        Cell *cell = add_cell(cells, "12.8", (bits & mask) == pattern ? "!a" : "passed");
        for (int axis = 0; axis < 12; axis++)
            axes_set(cell->axes, (char[]){'a' + axis, '\0'}, bits >> axis & 1 ? "on" : "off");
    }
    return cells;
}

TEST(where_selects_exactly_the_failing_cells_of_a_large_matrix)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    for (int round = 0; round < 5; round++) {
        guint mask = g_rand_int_range(random, 1, 4096);
        g_autoptr(GPtrArray) cells = cube(mask, g_rand_int(random) & mask);
        g_autoptr(GPtrArray) causes = causes_find(cells);
        const Cause *cause = causes->pdata[0];
        assert_int_equal(cause->where->axes->len, __builtin_popcount(mask));
        EACH (const Cell, cell, cells)
            assert_int_equal(selector_matches(cause->where, cell->axes), cell->outcome.state == CELL_FAILED);
    }
}

TEST(a_cause_survives_json)
{
    g_autoptr(GPtrArray) cells = cells_of("12.8 gcc-12 80=passed, 13.0 gcc-12 80=!a");
    g_autoptr(GPtrArray) causes = causes_find(cells);
    g_autoptr(json_t) json = cause_to_json(causes->pdata[0]);
    g_ptr_array_add(causes, cause_from_json(json));
    g_autoptr(json_t) again = cause_to_json(causes->pdata[1]);
    assert_true(json_equal(json, again));
    assert_int_equal(json_integer_value(json_array_get(json_object_get(json, "cells"), 0)), 2);
}

TEST(where_allows_for_cells_that_lack_an_axis)
{
    static const char *const CASES[][3] = {
        {"none gcc-12=!a, 12.9 gcc-12 80=passed", "{'cuda':['none']}", "cuda = none"},
        {"none gcc-12=passed, 12.4 gcc-12 80=passed, 12.9 gcc-12 80=!a, 13.0 gcc-12 80=!a",
         "{'cuda':['12.9','13.0']}", "cuda >= 12.9"},
        {"12.9 gcc-12 80 17=!a, 12.9 gcc-12 80=passed", "{'std':['17']}", "std = 17"},
        {"12.9 gcc-12 80 17=passed, 12.9 gcc-12 80=!a", "null", "every cell with no std"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(GPtrArray) cells = cells_of(CASES[i][0]);
        assert_located(cells, 0, CASES[i][1], CASES[i][2]);
    }
}

TEST(a_cell_whose_override_drops_a_step_says_nothing_of_that_step)
{
    g_autoptr(GPtrArray) cells = cells_of("12.9 gcc-12 80=passed");
    Cell *failed = add_cell(cells, "12.9 gcc-12 90", "failed");
    outcome_add_step(&failed->outcome, STEP_TEST, STEP_FAILED);
    add_failure(failed, "a", STEP_TEST, "sums");
    assert_located(cells, 0, "{}", "every cell that got this far (seen only with sm = 90)");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(where_names_the_axis_of_the_image_before_the_compiler_that_came_with_it),
        cmocka_unit_test(where_is_the_fewest_values_that_separate_and_is_put_in_words),
        cmocka_unit_test(a_first_failure_and_each_failing_test_give_causes_widest_first),
        cmocka_unit_test(a_cell_that_never_reached_a_card_says_nothing_of_a_gpu_test),
        cmocka_unit_test(a_fat_cell_is_blamed_on_the_architectures_that_fail_alone),
        cmocka_unit_test(a_fat_cell_whose_architectures_all_pass_alone_is_blamed_itself),
        cmocka_unit_test(where_selects_exactly_the_failing_cells_of_a_large_matrix),
        cmocka_unit_test(a_cause_survives_json),
        cmocka_unit_test(where_allows_for_cells_that_lack_an_axis),
        cmocka_unit_test(a_cell_whose_override_drops_a_step_says_nothing_of_that_step),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
