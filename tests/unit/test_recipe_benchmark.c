#include "matrix/recipe/recipe.h"
#include "tests/unit/unit.h"

static Recipe *parse(const char *keys, GError **error)
{
    g_autofree char *text = g_strconcat(keys, "\nmatrix: {sm: [80, 90]}\nbuild: make\n", NULL);
    return recipe_parse(RECIPE_FILE, text, strlen(text), error);
}

static Recipe *own_recipe(const char *keys, const char *axis, const char *value)
{
    g_autoptr(Recipe) recipe = parse(keys, NULL);
    assert_non_null(recipe);
    g_autoptr(Axes) axes = axes_new();
    axes_set(axes, axis, value);
    return recipe_for_cell(recipe, axes);
}

TEST(an_override_replaces_the_step_with_its_defaults_or_drops_it)
{
    static const char RECIPE[] =
        "benchmark: {run: b, reports: b.json, inputs: [b], threshold: 2.5 %, processes: 6, gpus: 2}\n"
        "tiers: {quick: {benchmark: false}, full: pairwise}\n"
        "overrides: [{where: {sm: 80}, benchmark: false}, {where: {sm: 90}, benchmark: c}]";
    g_autoptr(Recipe) plain = own_recipe(RECIPE, AXIS_SM, "75");
    assert_float_equal(plain->benchmark.threshold, 0.025, 1e-6);
    assert_true(plain->benchmark.processes == 6 && plain->benchmark.step.gpus == 2);
    assert_string_equal(plain->benchmark.step.inputs[0], "b");
    assert_true(!((Tier *)plain->tiers->pdata[0])->benchmark && ((Tier *)plain->tiers->pdata[1])->benchmark);

    g_autoptr(Recipe) replaced = own_recipe(RECIPE, AXIS_SM, "90");
    assert_string_equal(replaced->benchmark.step.run, "c");
    assert_float_equal(replaced->benchmark.threshold, 0.03, 1e-6);
    assert_true(replaced->benchmark.processes == 4 && !replaced->benchmark.step.inputs);
    assert_false(recipe_runs_same_benchmark(plain, replaced));

    g_autoptr(Recipe) dropped = own_recipe(RECIPE, AXIS_SM, "80");
    g_autoptr(Recipe) without_cuda = own_recipe(RECIPE, AXIS_CUDA, "none");
    assert_true(!dropped->benchmark.step.run && !without_cuda->benchmark.step.run);
}

TEST(only_the_script_inputs_and_variables_make_another_benchmark)
{
    g_autoptr(Recipe) base = own_recipe("benchmark: b", AXIS_SM, "90");
    g_autoptr(Recipe) stricter = own_recipe("benchmark: {run: b, threshold: 1%}\ntest: t", AXIS_SM, "90");
    g_autoptr(Recipe) with_variable = own_recipe("benchmark: b\nenv: {BASH_ENV: x}", AXIS_SM, "90");
    g_autoptr(Recipe) with_inputs = own_recipe("benchmark: {run: b, inputs: b}", AXIS_SM, "90");
    assert_false(recipe_runs_same_benchmark(base, with_inputs));
    assert_true(recipe_runs_same_benchmark(base, stricter));
    assert_false(recipe_runs_same_benchmark(base, with_variable));
}

TEST(each_mistake_names_its_place_and_the_way_out)
{
    static const char *const CASES[][2] = {
        {"benchmark: {run: b, threshold: 0.03}", ":1:32: \"0.03\" is not a percentage; write one like 3%"},
        {"benchmark: {run: b, threshold: -3%}", "is not a percentage"},
        {"benchmark: {run: b, threshold: nan%}", "is not a percentage"},
        {"benchmark: {run: b, threshold: 0%}", "use 0.1% to 1000%"},
        {"benchmark: {run: b, treshold: 3%}", "did you mean \"threshold\"?"},
        {"benchmark: {run: b, processes: 2}", "from 4 to 20"},
        {"benchmark: {run: b, processes: 5}", "use an even number"},
        {"benchmark: {run: b, retries: 1}", "`processes` says how often"},
        {"benchmark: {run: b, inputs: []}", "lists no path"},
        {"benchmark: {run: b, reports: /tmp/b.json}", "leaves the checkout"},
        {"benchmark: {reports: b.json}", "has no command"},
        {"benchmark: false", "only an override or a tier"},
        {"benchmarks: b", "did you mean \"benchmark\"?"},
        {"tiers: {quick: {benchmark: ./b}}", ":1:28: "},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(Recipe) recipe = parse(CASES[i][0], &error);
        assert_contains(error ? error->message : CASES[i][0], CASES[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_override_replaces_the_step_with_its_defaults_or_drops_it),
        cmocka_unit_test(only_the_script_inputs_and_variables_make_another_benchmark),
        cmocka_unit_test(each_mistake_names_its_place_and_the_way_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
