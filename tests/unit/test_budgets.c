/* What a recipe's budgets make of a cell's kernels and artifacts. */
#include "tests/unit/plan_support.h"

#include "matrix/model/each.h"
#include "matrix/verdict/budget_checks.h"
#include "matrix/verdict/budget_proposal.h"

static void add(KernelList *list, const char *name, gint64 spills)
{
    g_autoptr(json_t) json = json_pack("{ss ss ss}", "name", name, "source", "k.cu", "sm", "90");
    kernel_list_add_stored(list, json)->figures = (KernelFigures){.values = {80, spills, 0, 0, 128}};
}

static KernelList *example_list(void)
{
    KernelList *list = kernel_list_new();
    add(list, "blur<64>(float*)", 200);
    add(list, "fill(int*)", 0);
    add(list, "fill(int*)", 0);
    ((Kernel *)list->kernels->pdata[2])->figures = KERNEL_FIGURES_UNKNOWN;
    return list;
}

static BudgetVerdict *judge(const char *budgets, const KernelList *list)
{
    g_autofree char *text = g_strdup_printf("budgets: [%s]", budgets);
    g_autoptr(Recipe) recipe = recipe_of(text);
    g_autoptr(GPtrArray) artifacts = g_ptr_array_new_with_free_func((GDestroyNotify)artifact_free);
    g_ptr_array_add(artifacts, artifact_new("dist/a.whl", "", 2048));
    return budget_checks_judge(recipe->budgets, list, artifacts);
}

static void assert_verdict(const char *budgets, const KernelList *list, const char *expected)
{
    g_autoptr(BudgetVerdict) verdict = judge(budgets, list);
    g_autofree char *said = verdict->check.message ? g_strconcat("failed: ", verdict->check.message, NULL)
                            : verdict->unknown     ? g_strconcat("unknown: ", verdict->unknown, NULL)
                            : verdict->warning     ? g_strconcat("warning: ", verdict->warning, NULL)
                                                   : g_strdup("met");
    assert_contains(said, expected);
}

#define NO_SPILLS "{kernels: '*', spills: 0}"

TEST(for_each_figure_the_last_entry_that_matches_and_names_it_decides)
{
    static const char *const CASES[][2] = {
        {NO_SPILLS,
         "failed: blur<64>(float*) in k.cu, for sm_90, has 200 bytes of spills, and its budget is 0"},
        {NO_SPILLS ", {kernels: 'blur<64>*', spills: 200}", "met"},
        {NO_SPILLS ", {kernels: 'blur<64>*', spills: 199}", "its budget is 199"},
        {"{kernels: 'blur<64>*', spills: 200}, " NO_SPILLS, "its budget is 0"},
        {NO_SPILLS ", {kernels: 'blur*', registers: 80}", "200 bytes of spills"},
        {"{kernels: '*', registers: 64}", "80 registers, and its budget is 64; 1 more figure is over budget"},
        {"{kernels: '*', code_size: 1K, stack: 0, shared: 0}", "met"},
        {"{artifact: dist/*.whl, size: 2K}", "met"},
        {"{artifact: dist, size: 1K}", "failed: dist/a.whl has 2048 bytes, and its budget is 1024"},
        {"{artifact: dist, size: 1K}, {artifact: dist/a.*, size: 3K}", "met"},
    };
    g_autoptr(KernelList) list = example_list();
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++)
        assert_verdict(CASES[i][0], list, CASES[i][1]);
}

TEST(a_pattern_that_matches_nothing_fails_unless_it_only_raises_a_limit)
{
    static const char *const CASES[][2] = {
        {"{kernels: blur, spills: 0}", "failed: the budget for \"blur\" matches no kernel"},
        {"{artifact: '*.whl', size: 1G}", "failed: the budget for \"*.whl\" matches no artifact"},
        {"{kernels: '*', spills: 200}, {kernels: 'gone*', spills: 300}", "warning: the budget for \"gone*\""},
        {"{kernels: '*', spills: 200}, {kernels: 'gone*', spills: 100}", "failed"},
        {"{kernels: '*', spills: 200}, {kernels: 'gone*', spills: 300, registers: 64}", "failed"},
    };
    g_autoptr(KernelList) list = example_list(), none = kernel_list_new();
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++)
        assert_verdict(CASES[i][0], list, CASES[i][1]);
    assert_verdict(NO_SPILLS ", " NO_SPILLS, none, "failed");
    assert_verdict(NO_SPILLS, NULL, "met");
}

TEST(what_is_not_known_meets_no_budget)
{
    g_autoptr(KernelList) list = kernel_list_new();
    add(list, "k()", FIGURE_UNKNOWN);
    assert_verdict(NO_SPILLS, list,
                   "unknown: the machine code of k() in k.cu, for sm_90, does not give its spills");
    assert_verdict("{kernels: '*', registers: 80}", list, "met");
    assert_verdict("{kernels: '*', registers: 79, spills: 0}", list, "failed");

    ((Kernel *)list->kernels->pdata[0])->figures = KERNEL_FIGURES_UNKNOWN;
    assert_verdict(NO_SPILLS, list, "unknown: k() in k.cu, for sm_90, was not compiled to machine code");

    g_autoptr(DeviceCode) code = device_code_new();
    device_code_set_unreadable(code, "it is cut short");
    g_autoptr(KernelList) unread = kernel_list_from_sources(&(SourceCode){"k.cu", code}, 1);
    assert_verdict(NO_SPILLS, unread,
                   "unknown: the device code of k.cu cannot be read, because it is cut short");
    assert_verdict("{artifact: dist, size: 1G}", unread, "met");
}

TEST(a_bad_budget_is_refused_with_its_place)
{
    static const char *const CASES[][2] = {
        {"{spills: 0}", "2:11: a budget is for either kernels or an artifact"},
        {"{kernels: a, artifact: b, size: 1M}", "either kernels or an artifact"},
        {"{kernels: a}", "one or more of registers"},
        {"{kernels: a, size: 1M}", "and no size"},
        {"{artifact: a, size: 1M, spills: 0}", "no other limit"},
        {"{artifact: ../a, size: 1M}", "leaves the checkout"},
        {"{kernels: a, spills: -1}", "expected a number of bytes"},
        {"{kernels: a, spill: 0}", "did you mean \"spills\""},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autofree char *text = g_strdup_printf("build: make\nbudgets: [%s]", CASES[i][0]);
        g_autoptr(GError) error = NULL;
        assert_null(recipe_parse(RECIPE_FILE, text, strlen(text), &error));
        assert_contains(error->message, CASES[i][1]);
    }
}

static KernelList *random_list(GRand *random, int count)
{
    static const char *const PARAMETERS[] = {"float*", "float*, int", "float const*, int*", "float"};
    KernelList *list = kernel_list_new();
    g_autofree char *long_part = g_strnfill(300, 'x');
    for (int i = 0; i < count; i++) {
        g_autofree char *name = g_strdup_printf("k%d<%s%d>(%s)", g_rand_int_range(random, 0, count / 3 + 1),
                                                i % 7 ? "" : long_part, g_rand_int_range(random, 0, 3),
                                                PARAMETERS[g_rand_int_range(random, 0, 4)]);
        add(list, name, g_rand_boolean(random) ? 0 : g_rand_int_range(random, 1, 1000));
    }
    return list;
}

TEST(proposed_budgets_are_met_and_forbid_a_new_spill)
{
    GRand *random = g_rand_new_with_seed(20);
    for (int round = 1; round <= 101; round++) {
        gboolean has_too_many = round == 101;
        g_autoptr(KernelList) list = random_list(random, has_too_many ? 1600 : round);
        g_autoptr(GPtrArray) budgets = budget_proposal_for_spills(list->kernels);
        g_autoptr(BudgetVerdict) today = budget_checks_judge(budgets, list, NULL);
        assert_true(!today->check.message && !today->unknown && !today->warning);
        assert_in_range(budgets->len, 1, BUDGET_MAX_ENTRIES / 2 + 1);
        add(list, "new()", has_too_many ? 1000 : 4);
        g_autoptr(BudgetVerdict) tomorrow = budget_checks_judge(budgets, list, NULL);
        assert_contains(tomorrow->check.message, "new()");
    }
    g_rand_free(random);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(for_each_figure_the_last_entry_that_matches_and_names_it_decides),
        cmocka_unit_test(a_pattern_that_matches_nothing_fails_unless_it_only_raises_a_limit),
        cmocka_unit_test(what_is_not_known_meets_no_budget),
        cmocka_unit_test(a_bad_budget_is_refused_with_its_place),
        cmocka_unit_test(proposed_budgets_are_met_and_forbid_a_new_spill),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
