#include "matrix/model/each.h"
#include "matrix/model/kernel.h"
#include "matrix/model/kernel_name.h"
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_name_holds_nothing_that_changes_with_the_commit_or_the_toolkit),
        cmocka_unit_test(a_long_symbol_is_demangled_and_an_endless_one_is_not),
        cmocka_unit_test(a_template_is_listed_once_and_another_kernel_for_each_source),
        cmocka_unit_test(a_kernel_ran_if_it_ran_for_any_architecture),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
