#include "tests/unit/unit.h"

#include "matrix/model/each.h"
#include "runners/toolchain/toolchain_request.h"
#include "runners/toolchain/toolkit.h"

/* The keys, with those that no cell needs in brackets. */
static void assert_requests(const char *text, const char *expected)
{
    g_autofree char *whole = g_strconcat("build: make\n", text, NULL);
    g_autoptr(Recipe) recipe = recipe_parse(RECIPE_FILE, whole, strlen(whole), NULL);
    assert_non_null(recipe);
    g_autoptr(GPtrArray) none = g_ptr_array_new();
    Inventory defaults = {.toolkits = none,
                          .compilers = none,
                          .cpu = "x86_64",
                          .default_cuda = "13.0",
                          .default_compiler = "gcc-12"};
    g_autoptr(GPtrArray) requests = toolchain_requests_of(recipe, NULL, &defaults, NULL);
    g_autoptr(GString) keys = g_string_new(NULL);
    EACH (const ToolchainRequest, request, requests)
        g_string_append_printf(keys, request->needed ? "%s " : "[%s] ", request->key);
    assert_string_equal(g_strchomp(keys->str), expected);
}

TEST(a_missing_axis_requests_the_default)
{
    assert_requests("packages: [eigen]", "cuda-13.0 gcc-12/x86_64");
}

TEST(an_include_takes_the_first_value_of_the_matrix)
{
    assert_requests(
        "matrix: {cuda: [12.4], compiler: [gcc-11, clang-14]}\ninclude: [{cuda: 12.2, cpu: aarch64}]",
        "cuda-12.4 gcc-11/x86_64 clang-14/x86_64 cuda-12.2 gcc-11/aarch64");
}

TEST(a_toolchain_is_not_needed_only_when_all_its_cells_are_excluded)
{
    assert_requests("matrix: {compiler: [gcc-11, clang-14], cpu: [x86_64, aarch64], sm: [80, 90]}\n"
                    "exclude: [{compiler: clang-14, cpu: aarch64}, {compiler: gcc-11, sm: 80}]",
                    "cuda-13.0 gcc-11/x86_64 gcc-11/aarch64 clang-14/x86_64 [clang-14/aarch64]");
}

TEST(the_bounds_are_those_of_plain_gcc_and_clang)
{
    Toolkit toolkit = {0};
    toolkit_read_bounds(&toolkit, "#if (VENDOR == 1) && ((__clang_major__ < 16) || (__clang_major__ > 17))\n"
                                  "#error -- unsupported Vendor clang version!\n#endif\n"
                                  "#if __GNUC__ > 13\r\n\r\n#error -- unsupported GNU version!\n#endif\n"
                                  "#if (__clang_major__ >= 19) || (__clang_major__ < 3)\n"
                                  "#error -- unsupported clang version!\n");
    assert_int_equal(toolkit.oldest_gcc, 0);
    assert_int_equal(toolkit.newest_gcc, 13);
    assert_int_equal(toolkit.oldest_clang, 3);
    assert_int_equal(toolkit.newest_clang, 18);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_missing_axis_requests_the_default),
        cmocka_unit_test(an_include_takes_the_first_value_of_the_matrix),
        cmocka_unit_test(a_toolchain_is_not_needed_only_when_all_its_cells_are_excluded),
        cmocka_unit_test(the_bounds_are_those_of_plain_gcc_and_clang),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
