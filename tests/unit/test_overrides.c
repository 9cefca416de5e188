/* What a recipe's overrides leave one cell with. */
#include "tests/unit/plan_support.h"

#include "matrix/model/each.h"
#include "matrix/verdict/required_cards.h"

static Axes *axes_of_sm(const char *sm)
{
    Axes *axes = axes_new();
    axes_set(axes, AXIS_CUDA, sm ? "13.0" : CUDA_NONE);
    if (sm)
        axes_set(axes, AXIS_SM, sm);
    return axes;
}

static Recipe *recipe_of_sm(const char *text, const char *sm)
{
    g_autofree char *whole = g_strconcat("matrix: {cuda: [13.0, none], sm: [80, 90]}\n", text, NULL);
    g_autoptr(Recipe) recipe = recipe_of(whole);
    g_autoptr(Axes) axes = axes_of_sm(sm);
    return recipe_for_cell(recipe, axes);
}

static void assert_list(GStrv list, const char *expected)
{
    g_autofree char *text = g_strjoinv(" ", list);
    assert_string_equal(text, expected);
}

TEST(a_later_override_replaces_a_whole_key_and_false_drops_a_step)
{
    static const char RECIPE[] =
        "needs: nvtx\npackages: eigen\nartifacts: a\nlimits: {memory: 1G, time: 1m}\nverify: {ignore: "
        "probe.cu}\n"
        "test: {run: t, retries: 2, secrets: A}\ngpu_test: {run: g, gpus: 2}\noverrides:\n"
        "- {where: {sm: '>=80'}, test: u, artifacts: b, limits: {time: 2m}}\n"
        "- {where: {sm: 90}, artifacts: [], needs: [], packages: fmt, verify: false, gpu_test: false,\n"
        "   build: {run: false, secrets: B}, test: ~}";
    g_autoptr(Recipe) newer = recipe_of_sm(RECIPE, "90");
    assert_string_equal(newer->test.run, "u");
    assert_string_equal(newer->build, "false");
    assert_true(!newer->gpu_test.run && !newer->verify && !*newer->needs && !*newer->artifacts &&
                !*newer->verify_ignore);
    assert_true(newer->test.retries == 0 && newer->memory_limit == 0 && newer->time_limit == 120);
    assert_list(newer->packages, "fmt");
    g_auto(GStrv) own_secrets = recipe_secrets(newer, NULL);
    g_auto(GStrv) all_secrets = recipe_secrets(newer->whole, NULL);
    assert_list(own_secrets, "B");
    assert_list(all_secrets, "A B");

    /* A bisect may try a value that the matrix lacks. */
    g_autoptr(Recipe) outside = recipe_of_sm(RECIPE, "120");
    assert_list(outside->artifacts, "b");
    assert_true(outside->gpu_test.gpus == 2 && outside->verify);

    g_autoptr(Recipe) host = recipe_of_sm(RECIPE, NULL);
    assert_string_equal(host->test.run, "t");
    assert_true(!host->gpu_test.run && host->verify && !*host->needs);
}

TEST(the_other_variables_see_an_overrides_value)
{
    static const char *const CASES[][3] = {
        {"{A: 1, B: $A}", "{A: 2}", "A=2 B=$A"},
        {"{A: 1, B: $A}", "{A: $A -g}", "A=1 A=$A -g B=$A"},
        {"{B: $NEW}", "{NEW: 1}", "NEW=1 B=$NEW"},
        {"{A: 1, B: $A}", "{X: 2, A: '${X}'}", "X=2 A=${X} B=$A"},
        {"{A: 1, B: 2, C: $A}", "{A: $B}", "A=1 B=2 A=$B C=$A"},
        {"{AB: 1}", "{A: $$AB}", "A=$$AB AB=1"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autofree char *text =
            g_strdup_printf("env: %s\noverrides: {where: {sm: 80}, env: %s}", CASES[i][0], CASES[i][1]);
        g_autoptr(Recipe) own = recipe_of_sm(text, "80");
        g_auto(GStrv) env = recipe_env(own);
        assert_list(env, CASES[i][2]);
        assert_int_equal(own->warnings->len, 0);
    }
}

TEST(an_unset_variable_in_the_recipes_own_env_is_only_a_warning)
{
    g_autoptr(Recipe) recipe = recipe_of("matrix: {vars: {std: 17}}\nenv: {A: $HEDDLE_VAR_STF, B: $B $$C}");
    assert_int_equal(recipe->warnings->len, 1);
    assert_string_equal(recipe->warnings->pdata[0],
                        ".heddle.yml:2:10: $HEDDLE_VAR_STF is not set; did you mean $HEDDLE_VAR_STD?");
}

static gboolean have_same_settings(const char *one, const char *other)
{
    g_autoptr(Recipe) first = recipe_of_sm(one, "80");
    g_autoptr(Recipe) second = recipe_of_sm(other, "80");
    g_autofree char *hash = recipe_settings_hash(first), *other_hash = recipe_settings_hash(second);
    return g_str_equal(hash, other_hash);
}

TEST(only_what_bears_on_a_cell_changes_the_hash_of_its_settings)
{
    assert_true(have_same_settings("test: t", "test: t # why\noverrides: {where: {sm: 90}, test: u}"));
    assert_true(have_same_settings("test: t", "test: t\ninclude: {task: a}\ntiers: {a: pairwise}"));
    assert_true(have_same_settings("test: u", "test: t\noverrides: {where: {sm: 80}, test: u}"));
    assert_false(have_same_settings("test: t", "test: t\noverrides: {where: {sm: 80}, test: false}"));
    assert_false(have_same_settings("", "overrides: {where: {sm: 80}, env: {A: 1}}"));
    assert_false(have_same_settings("env: {A: 1, B: $A}", "env: {B: $A, A: 1}"));
    assert_false(have_same_settings("overrides: {where: {sm: 90}, test: &a t}\ntest: *a",
                                    "overrides: {where: {sm: 90}, test: &a u}\ntest: *a"));
    assert_false(have_same_settings("fetch: a", "fetch: b"));
    assert_false(have_same_settings("", "triage: {ignore: a}"));
}

TEST(needs_and_steps_are_checked_for_each_cell)
{
    assert_plan("matrix: {sm: [80, 86, 90]}\noverrides: [{where: {sm: 86}, needs: nvtx}, {where: {sm: 90}, "
                "build: false}]",
                "cuda-13.0 gcc-13 x86_64 sm_80 queued\n"
                "cuda-13.0 gcc-13 x86_64 sm_86 error: CUDA 13.0 lacks nvtx; run `heddle toolchain install "
                "cuda-13.0 --with nvtx`\n"
                "cuda-13.0 gcc-13 x86_64 sm_90 error: The overrides leave this cell no step to run; give it "
                "one, or exclude it\n");
}

/* A lint cell and sm_80 reach no card, and sm_90 does. */
static BuildState verdict_with(const char *text)
{
    g_autoptr(Recipe) recipe = recipe_of_sm(text, "80");
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func((GDestroyNotify)cell_free);
    for (int i = 0; i < 3; i++) {
        Cell *cell = cell_new(axes_of_sm((const char *[]){NULL, "80", "90"}[i]));
        cell->outcome.state = CELL_PASSED;
        cell->outcome.evidence = (const Evidence[]){EVIDENCE_NONE, EVIDENCE_COMPILED, EVIDENCE_RAN}[i];
        if (i > 0)
            outcome_add_step(&cell->outcome, STEP_GPU_TEST, i == 2 ? STEP_PASSED : STEP_SKIPPED);
        g_ptr_array_add(cells, cell);
    }
    g_autofree char *reason = NULL;
    return required_cards_verdict(cells, recipe, &reason);
}

TEST(each_cell_follows_its_own_require)
{
    assert_int_equal(verdict_with("gpu_test: g"), BUILD_PASSED);
    assert_int_equal(verdict_with("gpu_test: {run: g, require: all}"), BUILD_ERROR);
    assert_int_equal(
        verdict_with("gpu_test: {run: g, require: all}\noverrides: {where: {sm: 80}, gpu_test: false}"),
        BUILD_PASSED);
    assert_int_equal(verdict_with("overrides: {where: {sm: 80}, gpu_test: g}"), BUILD_ERROR);
    assert_int_equal(
        verdict_with("gpu_test: g\noverrides: {where: {sm: 80}, gpu_test: {run: g, require: all}}"),
        BUILD_ERROR);
}

TEST(random_overrides_apply_to_exactly_the_cells_that_arithmetic_picks)
{
    enum {
        OVERRIDES = 100,
        VALUES = 12
    };
    for (guint32 seed = 0; seed < 3; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(GString) text =
            g_string_new("matrix: {vars: {a: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11]}}\ninclude:\n");
        for (int i = 0; i < VALUES * VALUES; i++)
            g_string_append_printf(text, "- {a: %d, vars: {b: 2.%d}}\n", i / VALUES, i % VALUES);
        g_string_append(text, "overrides:\n");
        int least_a[OVERRIDES], most_b[OVERRIDES]; /* a most_b of -1 leaves b out */
        for (int i = 0; i < OVERRIDES; i++) {
            least_a[i] = g_rand_int_range(random, 0, VALUES);
            most_b[i] = g_rand_int_range(random, -1, VALUES);
            g_string_append_printf(text, "- {test: %d, where: {a: '>=%d'", i, least_a[i]);
            g_string_append_printf(text, most_b[i] < 0 ? "}}\n" : ", b: '<=2.%d'}}\n", most_b[i]);
        }
        g_autoptr(Recipe) recipe = recipe_of(text->str);
        g_autoptr(GPtrArray) cells = recipe_cells(recipe);
        assert_int_equal(cells->len, VALUES + VALUES * VALUES);
        for (int at = 0; at < (int)cells->len; at++) {
            int a = at < VALUES ? at : at / VALUES - 1, b = at < VALUES ? -1 : at % VALUES, last = -1;
            g_autoptr(GPtrArray) expected = g_ptr_array_new();
            for (int i = 0; i < OVERRIDES; i++)
                if (a >= least_a[i] && (most_b[i] < 0 || (b >= 0 && b <= most_b[i])))
                    g_ptr_array_add(expected, recipe->overrides->pdata[last = i]);
            g_autoptr(Recipe) own = recipe_for_cell(recipe, cells->pdata[at]);
            g_autoptr(GPtrArray) applied = recipe_applied_overrides(own);
            assert_int_equal(applied->len, expected->len);
            assert_memory_equal(applied->pdata, expected->pdata, applied->len * sizeof(gpointer));
            assert_int_equal(own->test.run ? g_ascii_strtoll(own->test.run, NULL, 10) : -1, last);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_later_override_replaces_a_whole_key_and_false_drops_a_step),
        cmocka_unit_test(the_other_variables_see_an_overrides_value),
        cmocka_unit_test(an_unset_variable_in_the_recipes_own_env_is_only_a_warning),
        cmocka_unit_test(only_what_bears_on_a_cell_changes_the_hash_of_its_settings),
        cmocka_unit_test(needs_and_steps_are_checked_for_each_cell),
        cmocka_unit_test(each_cell_follows_its_own_require),
        cmocka_unit_test(random_overrides_apply_to_exactly_the_cells_that_arithmetic_picks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
