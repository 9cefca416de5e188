#include "tests/unit/unit.h"

#include "matrix/plan/package_set.h"

static Recipe *parse(const char *text, GError **error)
{
    g_autofree char *whole = g_strconcat(text, "\nbuild: make\n", NULL);
    return recipe_parse(RECIPE_FILE, whole, strlen(whole), error);
}

TEST(a_set_is_named_by_its_release_and_its_expanded_specs)
{
    g_autoptr(Recipe) recipe = parse("matrix: {cuda: [12.9, 13.0], vars: {torch: 2.10, also: NCCL}}\n"
                                     "packages: ['PyTorch = ${HEDDLE_VAR_TORCH}', nccl, $HEDDLE_VAR_ALSO, "
                                     "cuda-nvrtc=$HEDDLE_CUDA]",
                                     NULL);
    g_autoptr(GPtrArray) cells = recipe_cells(recipe);
    g_autoptr(PackageSet) set = package_set_new(recipe, cells->pdata[1]);
    assert_string_equal(set->key, "packages/cuda-13.0/cuda-nvrtc=13.0 nccl pytorch=2.10");
}

TEST(a_variable_that_gives_no_package_is_refused_with_its_place)
{
    static const char *const CASES[][2] = {
        {"matrix: {vars: {torch: 2.8}}\npackages: [pytorch=$HEDDLE_VAR_TROCH]",
         ":2:12: $HEDDLE_VAR_TROCH is not set; did you mean $HEDDLE_VAR_TORCH?"},
        {"matrix: {vars: {p: [eigen, 'other::eigen']}}\npackages: [$HEDDLE_VAR_P]",
         ":2:12: expected a conda-forge package, like eigen or cmake=3.28, not \"other::eigen\", which it "
         "gives "
         "for p=other::eigen"},
        {"matrix: {vars: {p: ['--channel=x']}}\npackages: [$HEDDLE_VAR_P]", "not \"--channel=x\""},
        {"matrix: {vars: {p: [yml]}}\npackages: [env.$HEDDLE_VAR_P]", "not \"env.yml\""},
        {"matrix: {vars: {p: ['1[channel=x]']}}\npackages: [a=$HEDDLE_VAR_P]", "not \"a=1[channel=x]\""},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(GError) error = NULL;
        assert_null(parse(CASES[i][0], &error));
        assert_contains(error->message, CASES[i][1]);
    }
}

static gboolean suits(const char *file, const char *spec_list, const char *cuda)
{
    g_autoptr(json_t) files = json_pack("{sn sn}", "linux-64/cpuinfo-1-h0_0.conda", file);
    g_auto(GStrv) specs = g_strsplit(spec_list, " ", -1);
    return package_files_suit(files, specs, cuda);
}

TEST(files_suit_the_release_that_they_were_built_for)
{
    assert_true(suits("linux-64/eigen-3.4.0-h0_0.conda", "eigen cpuinfo", NULL));
    assert_true(suits("noarch/cuda-version-12.9-h4f385c5_3.conda", "nccl", "12.9"));
    assert_false(suits("noarch/cuda-version-12.9-h4f385c5_3.conda", "nccl", "13.2"));
    assert_false(suits("noarch/cuda-version-12.9-h4f385c5_3.conda", "nccl", NULL));
    assert_false(suits("linux-64/cudatoolkit-11.8.0-h4ba93d1_13.conda", "nccl", "12.9"));
}

TEST(a_cpu_build_suits_a_cuda_cell_only_if_it_was_asked_for)
{
    static const char PYTORCH[] = "linux-64/pytorch-2.8.0-cpu_mkl_py312_hb1fc07b_102.conda";
    static const char ARROW[] = "linux-64/libarrow-21.0.0-hb116c0f_1_cpu.conda";
    assert_false(suits(PYTORCH, "pytorch>=2", "12.9"));
    assert_false(suits(PYTORCH, "lightning py-cpuinfo", "12.9"));
    assert_true(suits(PYTORCH, "pytorch", CUDA_NONE));
    assert_true(suits(PYTORCH, "pytorch=2.8=cpu*", "12.9"));
    assert_true(suits(PYTORCH, "pytorch-cpu", "12.9"));
    assert_true(suits(ARROW, "pyarrow libarrow-flight", "12.9"));
    assert_false(suits(ARROW, "libarrow", "12.9"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_set_is_named_by_its_release_and_its_expanded_specs),
        cmocka_unit_test(a_variable_that_gives_no_package_is_refused_with_its_place),
        cmocka_unit_test(files_suit_the_release_that_they_were_built_for),
        cmocka_unit_test(a_cpu_build_suits_a_cuda_cell_only_if_it_was_asked_for),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
