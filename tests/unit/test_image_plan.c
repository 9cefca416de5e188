/* A recipe's `image`, and the cells that it gives. */
#include "tests/unit/plan_support.h"

#include "matrix/model/each.h"
#include "matrix/plan/fetch_scope.h"
#include "matrix/plan/image_groups.h"

#define MATRIX "matrix: {cuda: [12.9, 13.0], vars: {os: [12, 13]}}\n"

/* `expected` has "KEY*CELLS" for each group. */
static void assert_groups(const char *text, const char *expected)
{
    g_autoptr(Recipe) recipe = recipe_of(text);
    g_autoptr(Inventory) machine = plan_machine();
    g_autoptr(GPtrArray) groups = image_groups_new(recipe, NULL, machine, NULL);
    g_autoptr(GString) seen = g_string_new(NULL);
    EACH (const ImageGroup, group, groups)
        g_string_append_printf(seen, "%s*%u ", group->image ? group->image->key : "machine",
                               group->cells->len);
    assert_string_equal(g_strchomp(seen->str), expected);
}

TEST(cells_are_grouped_by_their_expanded_image)
{
    assert_groups(MATRIX "image: debian:12", "machine*0 debian:12*4");
    assert_groups(MATRIX "image: debian:${HEDDLE_VAR_OS}-slim",
                  "machine*0 debian:12-slim*2 debian:13-slim*2");
    assert_groups("image: nvidia/cuda:$HEDDLE_CUDA.0-devel", "machine*0 nvidia/cuda:13.0.0-devel*1");
    assert_groups(MATRIX "overrides: [{where: {os: 13}, image: a}]", "machine*2 a*2");
    assert_groups(MATRIX "image: {from: a, setup: s}\noverrides: [{where: {os: 13}, image: b}, {where: {os: "
                         "13, cuda: 13.0}, image: false}]",
                  "machine*1 a\ns*2 b*1");
}

TEST(setup_gets_only_the_variables_that_it_names_and_gets_them_as_text)
{
    assert_groups(MATRIX "image: {from: a, setup: 'get ${HEDDLE_CUDA/./-} $HOME'}",
                  "machine*0 a\nexport HEDDLE_CUDA='12.9'; get ${HEDDLE_CUDA/./-} $HOME*2 a\nexport "
                  "HEDDLE_CUDA='13.0'; get ${HEDDLE_CUDA/./-} $HOME*2");
    assert_groups("matrix: {vars: {a: 'x; y', ab: 1}}\nimage: {from: a, setup: get $HEDDLE_VAR_A}",
                  "machine*0 a\nexport HEDDLE_VAR_A='x; y'; get $HEDDLE_VAR_A*1");
}

static void assert_refused(const char *text, const char *part)
{
    g_autofree char *whole = g_strconcat(text, "\nbuild: make\n", NULL);
    g_autoptr(GError) error = NULL;
    assert_null(recipe_parse(RECIPE_FILE, whole, strlen(whole), &error));
    assert_contains(error->message, part);
}

TEST(a_wrong_image_is_an_error_with_its_place)
{
    assert_refused("image: --help", ".heddle.yml:1:8: ");
    assert_refused("image: oci:/var/images/a", ".heddle.yml:1:8: ");
    assert_refused("image: [a, b]", ".heddle.yml:1:8: ");
    assert_refused("image: {setup: make}", "add `from`");
    assert_refused("image: {form: a}", "did you mean \"from\"");
    assert_refused(MATRIX "image: a:$HEDDLE_VAR_SO", "did you mean $HEDDLE_VAR_OS?");
    assert_refused(MATRIX "image: {from: a, setup: [true, get $HEDDLE_SM]}", "$HEDDLE_SM is not set");
    assert_refused("matrix: {cuda: [13.0, none]}\nimage: a:$HEDDLE_CUDA", "give \"cuda-none\" another image");
    assert_refused("matrix: {vars: {os: [a, 'b c']}}\nimage: a:$HEDDLE_VAR_OS", "for os=b c, ");
}

TEST(env_may_use_a_variable_that_only_the_image_sets)
{
    g_autoptr(Recipe) recipe =
        recipe_of(MATRIX "image: a\nenv: {A: $CONDA}\noverrides: [{where: {os: 12}, env: {B: $VENV}}]");
    assert_int_equal(recipe->warnings->len, 0);
}

TEST(there_is_a_limit_to_the_images_of_a_recipe)
{
    g_autoptr(Recipe) recipe = recipe_of("matrix: {vars: {a: [1, 2, 3, 4, 5], b: [1, 2, 3, 4, 5], c: [1, 2, "
                                         "3]}}\nimage: a:$HEDDLE_VAR_A$HEDDLE_VAR_B$HEDDLE_VAR_C");
    g_autoptr(Inventory) machine = plan_machine();
    g_autoptr(GError) error = NULL;
    assert_null(image_groups_new(recipe, NULL, machine, &error));
    assert_contains(error->message, "more than 64 images");
}

static Inventory *machine_with_images(void)
{
    Inventory *machine = plan_machine();
    g_autofree char *text =
        g_strdelimit(g_strdup("[{'cpu': 'x86_64', 'image': {'reference': 'a:12', 'root': '/a'}, "
                              "'default_cuda': '12.4', 'default_compiler': 'gcc-9',"
                              "  'toolkits': [{'release': '12.4', 'archs': ['75'], 'of_image': true}], "
                              "'compilers': [{'name': 'gcc-9', 'cpu': 'x86_64', 'major': 9}]},"
                              " {'cpu': 'x86_64', 'image': {'reference': 'a:13', 'problem': 'No such tag'}, "
                              "'default_cuda': '13.0', 'default_compiler': 'gcc-13'}]"),
                     "'", '"');
    g_autoptr(json_t) images = json_loads(text, 0, NULL);
    for (size_t i = 0; i < json_array_size(images); i++)
        g_ptr_array_add(machine->in_images, inventory_from_json(json_array_get(images, i)));
    return machine;
}

TEST(a_cell_has_the_defaults_of_its_image_and_never_falls_back_to_the_machine)
{
    g_autoptr(Inventory) machine = machine_with_images();
    assert_plan_on(machine, "matrix: {vars: {os: [12, 13, 14]}}\nimage: a:$HEDDLE_VAR_OS",
                   "cuda-12.4 gcc-9 x86_64 sm_75 os=12 queued\n"
                   "cuda-13.0 gcc-13 x86_64 sm_75 os=13 error: No such tag\n"
                   "cuda-13.0 gcc-13 x86_64 sm_75 os=14 error: No cell of the recipe has this "
                   "cell's image\n");
    assert_plan_on(machine, "image: a:12\nneeds: cublas",
                   "cuda-12.4 gcc-9 x86_64 sm_75 error: CUDA 12.4 of the image a:12 lacks "
                   "cublas; install it in `image.setup`, or use another image\n");
}

TEST(a_job_gets_only_the_inventory_of_its_own_root)
{
    g_autoptr(Inventory) machine = machine_with_images();
    g_autoptr(Recipe) recipe =
        recipe_of("matrix: {vars: {os: [11, 12]}}\noverrides: [{where: {os: 12}, image: a:12}]");
    g_autoptr(Plan) plan = plan_make(recipe, machine, NULL, NULL, NULL);
    const Cell *on_machine = plan->cells->pdata[0], *in_image = plan->cells->pdata[1];
    const Inventory *plain = inventory_for_cell(machine, recipe, on_machine->axes);
    assert_true(!plain->image && plain->in_images->len == 0);
    assert_string_equal(inventory_for_cell(machine, recipe, in_image->axes)->image->root, "/a");
}

static guint count_fetches(const char *text)
{
    g_autoptr(Recipe) recipe = recipe_of(text);
    g_autoptr(GPtrArray) cells = recipe_cells(recipe);
    g_autoptr(GHashTable) keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    EACH (const Axes, axes, cells) {
        g_autoptr(FetchScope) scope = fetch_scope_new(recipe, axes);
        g_hash_table_add(keys, g_strdup(scope->key));
    }
    return g_hash_table_size(keys);
}

TEST(fetch_runs_once_for_each_distinct_image)
{
    assert_int_equal(count_fetches(MATRIX "fetch: get\nimage: a"), 1);
    assert_int_equal(count_fetches(MATRIX "fetch: get\nimage: a:$HEDDLE_VAR_OS"), 2);
    assert_int_equal(
        count_fetches(MATRIX "fetch: get\nimage: {from: 'a:$HEDDLE_VAR_OS', setup: get $HEDDLE_CUDA}"), 4);
    assert_int_equal(count_fetches(MATRIX "fetch: get\noverrides: [{where: {os: 13, cuda: 13.0}, image: a}]"),
                     2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cells_are_grouped_by_their_expanded_image),
        cmocka_unit_test(setup_gets_only_the_variables_that_it_names_and_gets_them_as_text),
        cmocka_unit_test(a_wrong_image_is_an_error_with_its_place),
        cmocka_unit_test(env_may_use_a_variable_that_only_the_image_sets),
        cmocka_unit_test(there_is_a_limit_to_the_images_of_a_recipe),
        cmocka_unit_test(a_cell_has_the_defaults_of_its_image_and_never_falls_back_to_the_machine),
        cmocka_unit_test(a_job_gets_only_the_inventory_of_its_own_root),
        cmocka_unit_test(fetch_runs_once_for_each_distinct_image),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
