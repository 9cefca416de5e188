#include "tests/unit/unit.h"

#include "matrix/recipe/normalize.h"
#include "matrix/recipe/recipe.h"

static Recipe *parse(const char *text)
{
    g_autoptr(GError) error = NULL;
    Recipe *recipe = recipe_parse(RECIPE_FILE, text, strlen(text), &error);
    if (!recipe)
        fail_msg("%s", error->message);
    return recipe;
}

/* The text comes before a build step. */
static void assert_refused(const char *text, const char *message)
{
    g_autofree char *whole = g_strconcat(text, "\nbuild: make\n", NULL);
    g_autoptr(GError) error = NULL;
    if (recipe_parse(RECIPE_FILE, whole, strlen(whole), &error))
        fail_msg("accepted: %s", text);
    assert_int_equal(error->code, HEDDLE_ERROR_RECIPE);
    assert_contains(error->message, message);
}

static void assert_selector(const Selector *selector, const char *expected)
{
    g_autoptr(json_t) json = selector_to_json(selector);
    g_autofree char *text = g_strdelimit(encode_document(json), "\"", '\'');
    assert_string_equal(text, expected);
}

static void assert_strings(GStrv strings, const char *expected)
{
    g_autofree char *joined = g_strjoinv(" ", strings);
    assert_string_equal(joined, expected);
}

TEST(only_build_is_required)
{
    g_autoptr(Recipe) recipe = parse("build: make\nexclude:\ntest:\n");
    assert_string_equal(recipe->build, "make");
    assert_int_equal(recipe->matrix->axes->len, 0);
    assert_null(recipe->test.run);
    assert_true(recipe->verify);

    g_autoptr(GError) error = NULL;
    assert_null(recipe_parse(RECIPE_FILE, "", 0, &error));
    assert_contains(error->message, ".heddle.yml:1:1: the recipe has no build step");
}

TEST(every_key_is_read)
{
    g_autoptr(Recipe) recipe =
        parse("matrix: {vars: {std: [17, 20]}, sm: [60, [89, 80], 90a], cuda: [12.10, 13.0]}\n"
              "exclude: [{sm: [60, 90a], vars: {std: 20}}]\n"
              "include: {cuda: 12.0, sm: [70, 75], compiler: gcc-11}\n"
              "allow_failure: [{cuda: 12.0}]\n"
              "tiers:\n"
              "  quick: {cover: pairwise, on: pull-request}\n"
              "  full: {on: [push, tag], schedule: '*/15 0-3,12  * * MON-fri'}\n"
              "  smoke: each_value\n"
              "needs: [cuBLAS, nvtx, cublas]\n"
              "packages: [cmake = 3.28, Eigen, 'fmt>=9,<11']\n"
              "env: {B: $CUDAARCHS, A: ''}\n"
              "fetch: cargo fetch\n"
              "build: make\n"
              "test: {run: ctest, pass: ^ok, fail: 'FAIL(ED)?'}\n"
              "gpu_test: {run: ./t, reports: r.xml, gpus: 2, retries: 1, require: all,\n"
              "           model: H100, memory: 40G, sanitizer: memcheck}\n"
              "artifacts: [./build/app, /src/lib//*.so, out/]\n"
              "verify: no\n"
              "limits: {memory: 4G, time: 30m}\n");
    assert_selector(recipe->matrix, "{'cuda':['12.10','13.0'],'sm':['60','80+89','90a'],'std':['17','20']}");
    assert_selector(recipe->exclude->pdata[0], "{'sm':['60','90a'],'std':['20']}");
    assert_selector(recipe->allow_failure->pdata[0], "{'cuda':['12.0']}");
    g_autofree char *included = axes_label(recipe->include->pdata[0]);
    assert_string_equal(included, "cuda-12.0 sm_70+75 std=17 gcc-11");

    Tier **tiers = (Tier **)recipe->tiers->pdata;
    assert_true(tiers[0]->cover == COVER_PAIRWISE && tiers[1]->cover == COVER_FULL &&
                tiers[2]->cover == COVER_EACH_VALUE);
    assert_strings(tiers[0]->on, "pull_request");
    assert_string_equal(tiers[1]->schedule, "*/15 0-3,12 * * MON-fri");
    assert_strings(recipe->needs, "cublas nvtx");
    assert_strings(recipe->packages, "cmake=3.28 eigen fmt>=9,<11");
    assert_strings(recipe->env, "B=$CUDAARCHS A=");
    assert_strings(recipe->artifacts, "build/app lib/*.so out");
    assert_string_equal(recipe->fetch, "cargo fetch");
    assert_string_equal(recipe->test.pass, "^ok");
    assert_string_equal(recipe->test.fail, "FAIL(ED)?");
    assert_strings(recipe->gpu_test.reports, "r.xml");
    assert_true(recipe->gpu_test.gpus == 2 && recipe->gpu_test.retries == 1 &&
                recipe->gpu_test.require == REQUIRE_ALL);
    assert_string_equal(recipe->gpu_test.model, "H100");
    assert_int_equal(recipe->gpu_test.memory, 40LL << 30);
    assert_string_equal(recipe->gpu_test.sanitizer, "memcheck");
    assert_false(recipe->verify);
    assert_int_equal(recipe->memory_limit, 4LL << 30);
    assert_int_equal(recipe->time_limit, 1800);
}

TEST(each_value_has_one_spelling)
{
    static const char *const CASES[][3] = {
        {"cuda", "cuda-12.9", "12.9"},
        {"cuda", "CUDA 12.10", "12.10"},
        {"cuda", "v13.0", "13.0"},
        {"compiler", "g++-12", "gcc-12"},
        {"compiler", "gcc12", "gcc-12"},
        {"compiler", "GCC 9", "gcc-9"},
        {"compiler", "clang++-14", "clang-14"},
        {"cpu", "AMD64", "x86_64"},
        {"cpu", "arm64", "aarch64"},
        {"sm", "sm_80", "80"},
        {"sm", "8.0", "80"},
        {"sm", "SM_90a", "90a"},
        {"sm", "compute_80", "80"},
        {"sm", "12.0", "120"},
        {"sm", "10.0f", "100f"},
        {"sm", "sm100", "100"},
        {"sm", "130", "130"},
        {"sm", "100 + sm_86+8.6", "86+100"},
        {"sm", "8.0;8.6+PTX", "80+86"},
        {"std", " C++ ", " C++ "},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autofree char *value = normalize_axis_value(CASES[i][0], CASES[i][1], NULL);
        assert_non_null(value);
        assert_string_equal(value, CASES[i][2]);
    }
}

TEST(a_recipe_as_people_type_it_means_the_same)
{
    g_autoptr(Recipe) recipe =
        parse("\uFEFFx-archs: &archs [sm_80, 8.0, SM_90a]\r\n"
              ".base: &base\r\n  cuda: cuda-12.9\r\n  compiler: g++-12\r\n"
              "matrix:\r\n  <<: *base\r\n  cpu:\r\n  - amd64\r\n  - \"arm64\"\r\n  sm: *archs\r\n"
              "exclude:\r\n  - cpu: arm64\r\n    sm: 9.0a\r\n"
              "build: |\r\n  make\r\n  make install\r\n");
    assert_selector(recipe->matrix,
                    "{'cuda':['12.9'],'compiler':['gcc-12'],'cpu':['x86_64','aarch64'],'sm':['80','90a']}");
    assert_selector(recipe->exclude->pdata[0], "{'cpu':['aarch64'],'sm':['90a']}");
    assert_string_equal(recipe->build, "make\nmake install\n");
}

static char *run_in_bash(const char *script, int *status)
{
    char *output = NULL;
    assert_true(g_spawn_sync(NULL, (char *[]){"bash", "-eo", "pipefail", "-c", (char *)script, NULL}, NULL,
                             G_SPAWN_SEARCH_PATH, NULL, NULL, &output, NULL, status, NULL));
    return output;
}

TEST(a_list_of_commands_shares_a_shell_and_stops_at_the_first_that_fails)
{
    g_autoptr(Recipe) recipe = parse("build:\n- A=1\n- 'echo $A # one'\n- false && echo two\n- echo three\n");
    int status = 0;
    g_autofree char *output = run_in_bash(recipe->build, &status);
    assert_string_equal(output, "1\n");
    assert_int_not_equal(status, 0);
}

TEST(a_typo_gets_its_place_and_a_suggestion)
{
    static const char *const CASES[][2] = {
        {"matrix:\n  cuda: 12.9\n  complier: gcc-12",
         ".heddle.yml:3:3: unknown key \"complier\"; did you mean \"compiler\"?"},
        {"gpu-test: ./t", ":1:1: unknown key \"gpu-test\"; did you mean \"gpu_test\"?"},
        {"cuda: 12.9", "it goes under matrix"},
        {"matrix: {std: [17]}", "the project's own go under vars"},
        {"matrix: {exclude: []}", "it goes beside matrix"},
        {"matrix: {cuda: [12.9, 13]}",
         ":1:23: unknown CUDA release \"13\"; a release has two numbers: did you mean \"13.0\"?"},
        {"matrix: {cuda: 12.4.1}", "did you mean \"12.4\"?"},
        {"matrix:\n  cuda: 12.4, 12.9", "put several in [brackets]"},
        {"matrix: {cuda: []}", "cuda has no value"},
        {"matrix: {cuda: [[12.4, 12.9]]}", "expected one value, not a list"},
        {"matrix: {compiler: clnag-14}", "did you mean \"clang-14\"?"},
        {"matrix: {compiler: gcc}", "with a major version"},
        {"matrix: {cpu: arch64}", "did you mean \"aarch64\"?"},
        {"matrix: {sm: [[80, 85]]}",
         ":1:20: unknown GPU architecture \"85\"; NVIDIA has no sm_85; did you mean \"80\"?"},
        {"matrix: {sm: 80a}", "did you mean \"80\"?"},
        {"matrix: {sm: 12}", "did you mean \"120\"?"},
        {"matrix: {sm: [[]]}", "unknown GPU architecture"},
        {"matrix: {vars: {build-type: a}}", "use letters, digits and _"},
        {"matrix: {vars: {std: 1, STD: 2}}", "would share one variable"},
        {"matrix: {vars: {SM: 1}}", "is a key of matrix itself"},
        {"matrix: {vars: {a: \"x\\ny\"}}", "must be one line"},
        {"needs: [cublass]", ":1:9: unknown toolkit component \"cublass\"; did you mean \"cublas\"?"},
        {"tiers: {q: {cover: pairwize}}", "did you mean \"pairwise\"?"},
        {"tiers: {q: {on: [tags]}}", "did you mean \"tag\"?"},
        {"tiers: {a: {on: push}, b: {on: push}}", "tier \"a\" already runs on push"},
        {"tiers: {q: {schedule: nightly}}", "five fields"},
        {"tiers: {q: {schedule: 0 24 * * *}}", "\"24\" is no hour"},
        {"tiers: {q: {schedule: '*/0 3 * * *'}}", "is no minute"},
        {"test: {reports: r.xml}", "has no command"},
        {"test: {run: t, gpus: 1}", "use gpu_test"},
        {"test: {run: t, pass: '(ok'}", ":1:22: "},
        {"test:\n- echo note: this", ":2:3: expected text, not a mapping"},
        {"gpu_test: {run: t, sanitizer: memchek}", "did you mean \"memcheck\"?"},
        {"gpu_test: {run: t, gpus: 0}", "from 1 to 64"},
        {"env: {HEDDLE_SM: 80}", "Heddle sets"},
        {"env: [A]", "has no value"},
        {"verify: [probes]", "goes under ignore"},
        {"verify: {ignored: [probes]}", "did you mean \"ignore\"?"},
        {"verify: {ignore: [../probes]}", "leaves the checkout"},
        {"verify: flase", "did you mean \"false\"?"},
        {"limits: {time: 30}", "a time with its unit"},
        {"triage: {rules: [{match: x, category: link-eror}]}", "did you mean \"link-error\"?"},
        {"triage: {rules: [{match: x}]}", "has no category"},
        {"triage: {rules: [{match: '(', category: unknown}]}", ":1:26: "},
        {"triage: {ignore: '['}", ":1:18: "},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++)
        assert_refused(CASES[i][0], CASES[i][1]);
}

#define MATRIX "matrix: {cuda: [12.4, 12.9], sm: [75, [80, 86]], vars: {std: 17}}\n"

TEST(an_entry_that_matches_nothing_is_refused)
{
    assert_refused(
        MATRIX "exclude: [{cuda: 12.5}]",
        ":2:18: this exclude matches nothing: the matrix has no cuda \"12.5\"; did you mean \"12.4\"?");
    assert_refused(MATRIX "exclude: [{cuda: [12.4, 11.0]}]", "expected one of: 12.4, 12.9");
    assert_refused(MATRIX "exclude: [{sm: [80, 86]}]", "did you mean the fat build \"80+86\"?");
    assert_refused(MATRIX "exclude: [{cpu: arm64}]", "the matrix has no cpu axis");
    assert_refused(MATRIX "exclude: [{sdt: 17}]", "unknown axis \"sdt\"; did you mean \"std\"?");
    assert_refused(MATRIX "exclude: [{}]", "names no axis");
    assert_refused(MATRIX "exclude: [{std: 17, vars: {std: 17}}]", "duplicate key");
    assert_refused(MATRIX "include: [{cuda: [12.0, 12.2]}]", "an include is one cell");
    assert_refused(MATRIX "include: [{cuda: 12.0}]\nallow_failure: [{cuda: 12.0, sm: 80+86}]",
                   ":3:17: this allow_failure matches nothing");
}

TEST(paths_stay_in_the_checkout)
{
    assert_refused("artifacts: /etc/passwd", ":1:12: \"/etc/passwd\" leaves the checkout");
    assert_refused("artifacts: [a, build/../../x]", ":1:16: \"build/../../x\" leaves the checkout");
    assert_refused("artifacts: /src//etc", "leaves the checkout");
    assert_refused("test: {run: t, reports: ../r.xml}", "leaves the checkout");
    assert_refused("artifacts: ~/x", "is not expanded");
    assert_refused("artifacts: build\\app", "separate folders with /");
    assert_refused("artifacts: ./", "is the whole checkout");
}

TEST(a_package_is_never_an_option_a_channel_or_a_file)
{
    const char *const bad[] = {"--prefix=x", "other::zlib",     "a/b", "env.yml",
                               "x.conda",    "zlib[channel=a]", "a b", ""};
    for (gsize i = 0; i < G_N_ELEMENTS(bad); i++) {
        g_autofree char *text = g_strdup_printf("packages: ['%s']", bad[i]);
        assert_refused(text, "expected a conda-forge package");
    }
}

static char *matrix_of_vars(int vars, const char *values)
{
    GString *text = g_string_new("matrix:\n  vars:\n");
    for (int i = 0; i < vars; i++)
        g_string_append_printf(text, "    v%d: %s\n", i, values);
    return g_string_free(text, FALSE);
}

TEST(the_number_of_cells_is_capped)
{
    g_autofree char *largest = matrix_of_vars(4, "[0, 1, 2, 3, 4, 5, 6, 7, 8, 9]");
    g_autofree char *whole = g_strconcat(largest, "build: make", NULL);
    g_autofree char *one_more = g_strconcat(largest, "include: [{v0: x}]", NULL);
    g_autofree char *huge = matrix_of_vars(30, "[0, 1, 2, 3, 4, 5, 6, 7, 8, 9]"),
                    *many = matrix_of_vars(33, "0");
    g_autoptr(Recipe) recipe = parse(whole);
    assert_refused(one_more, "more than 10000 cells");
    assert_refused(huge, ":7:9: with these the matrix has more than 10000 cells");
    assert_refused(many, "more than 32 vars");
}

TEST(the_projects_triage_rules_come_first)
{
    g_autoptr(Recipe) recipe =
        parse("build: make\ntriage:\n  ignore: 'probe\\.c'\n  rules:\n"
              "  - {match: 'no licence for (\\w+)', category: infrastructure, hint: Renew it}\n");
    g_autoptr(Triage) triage = triage_new(recipe->triage, NULL, 1);
    const char *log = "probe.c:1:1: error: expected ';'\nno licence for solver\n";
    triage_feed(triage, log, strlen(log));
    g_autoptr(GPtrArray) failures = triage_finish(triage, TRUE);
    assert_int_equal(failures->len, 1);
    assert_int_equal(((Failure *)failures->pdata[0])->category, CATEGORY_INFRASTRUCTURE);
    assert_string_equal(((Failure *)failures->pdata[0])->hint, "Renew it");
}

TEST(a_selection_takes_the_same_spellings)
{
    g_autoptr(Selector) only = selector_new();
    assert_true(recipe_parse_selection(only, "SM=sm_86+8.0,90", NULL));
    assert_true(recipe_parse_selection(only, "sm=75", NULL));
    assert_true(recipe_parse_selection(only, "flags=-Da=1,2", NULL));
    assert_selector(only, "{'sm':['80+86','90','75'],'flags':['-Da=1,2']}");
    const char *const bad[] = {"", "cuda", "cuda=", "=1", "cuda=\xff", "std=\xff"};
    for (gsize i = 0; i < G_N_ELEMENTS(bad); i++)
        assert_false(recipe_parse_selection(only, bad[i], NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_build_is_required),
        cmocka_unit_test(every_key_is_read),
        cmocka_unit_test(each_value_has_one_spelling),
        cmocka_unit_test(a_recipe_as_people_type_it_means_the_same),
        cmocka_unit_test(a_list_of_commands_shares_a_shell_and_stops_at_the_first_that_fails),
        cmocka_unit_test(a_typo_gets_its_place_and_a_suggestion),
        cmocka_unit_test(an_entry_that_matches_nothing_is_refused),
        cmocka_unit_test(paths_stay_in_the_checkout),
        cmocka_unit_test(a_package_is_never_an_option_a_channel_or_a_file),
        cmocka_unit_test(the_number_of_cells_is_capped),
        cmocka_unit_test(the_projects_triage_rules_come_first),
        cmocka_unit_test(a_selection_takes_the_same_spellings),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
