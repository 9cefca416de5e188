#include "matrix/model/each.h"
#include "matrix/model/kernel.h"
#include "matrix/model/kernel_name.h"
#include "matrix/model/kernel_query.h"
#include "tests/unit/unit.h"

#define BLUR "_Z4blurILi64EEvPfi"

static void assert_name(const char *symbol, const char *expected)
{
    g_autofree char *name = kernel_name_from_symbol(symbol, &(gboolean){0});
    assert_string_equal(name, expected);
}

TEST(a_name_holds_nothing_that_changes_with_the_commit_or_the_toolkit)
{
    assert_name(BLUR, "blur<64>(float*, int)");
    assert_name("plain", "plain");
    assert_name("_ZN33_GLOBAL__N__e3f2f7a7_4_k_cu_plain4anonEPi", "(anonymous namespace)::anon(int*)");
    assert_name("__nv_static_22__e3f2f7a7_4_k_cu_plain__Z4privPi", "priv(int*)");
    assert_name("_ZL4privPf__intern__87551c16dbae0322", "priv(float*)");
    assert_name("_Z3runIN31_INTERNAL_e3f2f7a7_4_k_cu_plain1FEEvT_", "run<F>(F)");
    assert_name("_ZN3cub17CUB_200200_800_NS4scanIN6thrust23THRUST_300001_SM_900_NS4plusEEEvv",
                "cub::scan<thrust::plus>()");
    assert_name("_ZN3cub20CUB_300102_SM_75_8004scanIN4cuda3std3__44plusEEEvv",
                "cub::scan<cuda::std::plus>()");
    assert_name("_ZN3own7CUB_ish1kEv", "own::CUB_ish::k()");
    assert_name("__nv_static_99_short", "__nv_static_99_short");
}

TEST(a_long_symbol_is_demangled_and_an_endless_one_is_not)
{
    g_autofree char *word = g_strnfill(3000, 'k');
    g_autofree char *symbol = g_strdup_printf("_Z3000%sv", word), *name = g_strconcat(word, "()", NULL);
    assert_name(symbol, name);

    /* Each parameter is a template of twice the one before. */
    g_autoptr(GString) doubling = g_string_new("_Z1k1P1QS_IS0_S0_E");
    for (const char *digit = "123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *digit; digit++)
        g_string_append_printf(doubling, "S_IS%c_S%c_E", *digit, *digit);
    assert_name(doubling->str, doubling->str);
}

static void add_image(DeviceCode *code, DeviceImageKind kind, const char *sm)
{
    DeviceImage *image = device_code_add_image(code, kind, sm);
    device_image_add_kernel(image, "main_kernel");
    device_image_add_kernel(image, BLUR);
}

/* a.cu is for two architectures, and is compiled twice. b.cu has only PTX, for one of them. */
static KernelList *example_list(void)
{
    g_autoptr(DeviceCode) fat = device_code_new(), ptx = device_code_new();
    add_image(fat, DEVICE_IMAGE_MACHINE_CODE, "100a");
    add_image(fat, DEVICE_IMAGE_PTX, "100");
    add_image(fat, DEVICE_IMAGE_MACHINE_CODE, "80");
    add_image(ptx, DEVICE_IMAGE_PTX, "80");
    return kernel_list_from_sources((SourceCode[]){{"b.cu", ptx}, {"a.cu", fat}, {"a.cu", fat}}, 3);
}

static void assert_listed(const GPtrArray *kernels, const char *expected)
{
    g_autoptr(GString) text = g_string_new(NULL);
    EACH (const Kernel, kernel, kernels)
        g_string_append_printf(text, "%.4s %s %s;", kernel->name, kernel->source, kernel->sm);
    assert_string_equal(text->str, expected);
}

TEST(a_template_is_listed_once_and_another_kernel_for_each_source)
{
    g_autoptr(KernelList) list = example_list();
    assert_listed(list->kernels, "blur a.cu 80;blur a.cu 100a;main a.cu 80;main a.cu 100a;main b.cu 80;");
    assert_false(list->incomplete);
    g_autoptr(KernelList) unread = kernel_list_from_sources(&(SourceCode){"a.cu", NULL}, 1);
    assert_true(unread->incomplete);
}

TEST(a_kernel_ran_if_it_ran_for_any_architecture)
{
    g_autoptr(KernelList) built = example_list();
    Kernel **kernels = (Kernel **)built->kernels->pdata;
    kernels[1]->launches = 7;
    kernels[3]->launches = 0;
    g_autoptr(json_t) json = kernel_list_to_json(built);
    g_autoptr(KernelList) list = kernel_list_from_json(json);
    assert_string_equal(((Kernel *)list->kernels->pdata[0])->symbol, BLUR);
    KernelCounts counts = kernel_list_count(list);
    assert_true(counts.built == 3 && counts.ran == 1 && counts.not_run == 1);
    g_autoptr(GPtrArray) not_run = kernel_list_find_not_run(list);
    assert_listed(not_run, "main a.cu 100a;");
}

static DeviceImage *add_measured(DeviceCode *code, const char *sm, const char *symbol, gint64 registers,
                                 gint64 spills)
{
    DeviceImage *image = device_code_add_image(code, DEVICE_IMAGE_MACHINE_CODE, sm);
    device_image_add_kernel(image, symbol)->figures =
        (KernelFigures){.values = {registers, spills, 0, 0, 128}, .code_hash = registers};
    return image;
}

static KernelFigures first_figures(const SourceCode *sources, gsize count)
{
    g_autoptr(KernelList) list = kernel_list_from_sources(sources, count);
    assert_int_equal(list->kernels->len, 1);
    return ((const Kernel *)list->kernels->pdata[0])->figures;
}

TEST(a_kernel_that_is_compiled_twice_has_the_worst_of_each_figure_in_any_order)
{
    g_autoptr(DeviceCode) wide = device_code_new(), tight = device_code_new();
    add_measured(wide, "80", BLUR, 128, 0);
    add_measured(tight, "80", BLUR, 32, 96);
    KernelFigures one = first_figures((SourceCode[]){{"a.cu", wide}, {"b.cu", tight}}, 2);
    KernelFigures other = first_figures((SourceCode[]){{"a.cu", tight}, {"b.cu", wide}, {"c.cu", tight}}, 3);
    assert_true(one.values[FIGURE_REGISTERS] == 128 && one.values[FIGURE_SPILLS] == 96);
    assert_memory_equal(&one, &other, sizeof one);
}

TEST(a_device_link_decides_only_for_code_that_waits_for_it)
{
    g_autoptr(DeviceCode) compiled = device_code_new(), link = device_code_new(), lto = device_code_new();
    DeviceImage *image = add_measured(compiled, "80", "k", 24, 8);
    add_measured(link, "80", "k", 64, FIGURE_UNKNOWN);
    add_measured(link, "86", "k", 72, 0);
    const SourceCode sources[] = {{"a.cu", compiled}, {NULL, link}};
    assert_int_equal(first_figures(sources, 2).values[FIGURE_REGISTERS], 24);
    image->relocatable = TRUE;
    KernelFigures linked = first_figures(sources, 2);
    assert_true(linked.values[FIGURE_REGISTERS] == 64 && linked.values[FIGURE_SPILLS] == 8);

    DeviceImage *hidden = device_code_add_image(lto, DEVICE_IMAGE_LTO, "80");
    hidden->functions = PRESENCE_UNKNOWN;
    g_autoptr(KernelList) unnamed = kernel_list_from_sources((SourceCode[]){{"a.cu", lto}, {NULL, link}}, 2);
    assert_listed(unnamed->kernels, "k (device link) 80;k (device link) 86;");
    assert_null(unnamed->unreadable);
    device_image_add_kernel(hidden, "k");
    g_autoptr(KernelList) named = kernel_list_from_sources((SourceCode[]){{"a.cu", lto}, {NULL, link}}, 2);
    assert_listed(named->kernels, "k a.cu 80;k a.cu 86;");
}

TEST(the_worst_kernel_comes_first_and_one_without_figures_last)
{
    g_autoptr(DeviceCode) code = device_code_new();
    device_image_add_kernel(device_code_add_image(code, DEVICE_IMAGE_PTX, "90"), "a");
    add_measured(code, "80", "b", 128, 0);
    add_measured(code, "80", "Cd", 32, 96);
    g_autoptr(KernelList) list = kernel_list_from_sources(&(SourceCode){"k.x", code}, 1);
    g_autoptr(GPtrArray) worst = kernel_query_run(list->kernels, NULL, "worst");
    g_autoptr(GPtrArray) widest = kernel_query_run(list->kernels, "", "registers");
    g_autoptr(GPtrArray) found = kernel_query_run(list->kernels, " cD  k.x", NULL);
    assert_listed(worst, "Cd k.x 80;b k.x 80;a k.x 90;");
    assert_listed(widest, "b k.x 80;Cd k.x 80;a k.x 90;");
    assert_listed(found, "Cd k.x 80;");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_name_holds_nothing_that_changes_with_the_commit_or_the_toolkit),
        cmocka_unit_test(a_long_symbol_is_demangled_and_an_endless_one_is_not),
        cmocka_unit_test(a_template_is_listed_once_and_another_kernel_for_each_source),
        cmocka_unit_test(a_kernel_ran_if_it_ran_for_any_architecture),
        cmocka_unit_test(a_kernel_that_is_compiled_twice_has_the_worst_of_each_figure_in_any_order),
        cmocka_unit_test(a_device_link_decides_only_for_code_that_waits_for_it),
        cmocka_unit_test(the_worst_kernel_comes_first_and_one_without_figures_last),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
