/* What `heddle init` makes of build files. tests/e2e/test_init.py builds real projects with the result. */
#include "tests/unit/unit.h"

#include "daemon/init/generate_recipe.h"
#include "matrix/model/each.h"

#include <glib/gstdio.h>

static const char MACHINE[] =
    "{'cpu': 'x86_64', 'default_compiler': 'gcc-14', 'host_tools': {'cmake': '3.25.1'}, 'toolkits': ["
    " {'release': '12.4', 'archs': ['60', '70', '75', '80', '86', '90'], 'newest_gcc': 13, 'components': "
    "['cublas']},"
    " {'release': '13.0', 'archs': ['75', '80', '86', '90'], 'newest_gcc': 15}], 'compilers': ["
    " {'name': 'gcc-12', 'cpu': 'x86_64', 'major': 12}, {'name': 'gcc-14', 'cpu': 'x86_64', 'major': 14}]}";

/* Takes pairs of a file's name and its text. Whatever it returns is a valid recipe. */
#define draft(...) generate_files((const char *[]){__VA_ARGS__, NULL})

static char *generate_files(const char *const *files)
{
    g_autofree char *folder = g_dir_make_tmp("heddle-draft-XXXXXX", NULL);
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    for (; *files; files += 2) {
        g_ptr_array_add(paths, g_build_filename(folder, files[0], NULL));
        assert_true(g_file_set_contents(paths->pdata[paths->len - 1], files[1], -1, NULL));
    }
    g_autoptr(DetectedProject) detected = detect_project(folder, NULL);
    EACH (const char, path, paths)
        g_remove(path);
    g_rmdir(folder);

    g_autofree char *machine = g_strdelimit(g_strdup(MACHINE), "'", '"');
    g_autoptr(json_t) json = json_loads(machine, 0, NULL);
    g_autoptr(Inventory) inventory = inventory_from_json(json);
    char *text = generate_recipe(detected, inventory, &(Config){.sandbox_path = (char *[]){NULL}});
    g_autoptr(GError) error = NULL;
    g_autoptr(Recipe) recipe = recipe_parse(RECIPE_FILE, text, strlen(text), &error);
    if (!recipe)
        fail_msg("%s\n%s", error->message, text);
    return text;
}

static void assert_drafts(const char *name, const char *const cases[][2])
{
    for (; (*cases)[0]; cases++) {
        g_autofree char *text = draft(name, (*cases)[0]);
        assert_contains(text, (*cases)[1]);
    }
}

TEST(a_makefile_gets_its_architecture_the_way_it_takes_one)
{
    static const char *const CASES[][2] = {
        {"ARCH ?= sm_70\r\n", " ARCH=\"sm_$HEDDLE_SM\"\n"},
        {"CUDA_ARCH := -arch=sm_70 # Volta\n", " CUDA_ARCH=\"$NVCC_GENCODE\"\n"},
        {"GEN = -gencode arch=compute_60,code=sm_60 \\\n  -gencode=arch=compute_70,code=sm_70\n",
         " GEN=\"$NVCC_GENCODE\"\n"},
        {"CAP = $(shell nvidia-smi)\nFLAGS += -gencode arch=compute_$(CAP),code=sm_$(CAP)\n",
         " CAP=\"$HEDDLE_SM\"\n"},
        {"GPU ?= native\na:\n\tnvcc -arch=${GPU} a.cu\n", " GPU=\"sm_$HEDDLE_SM\"\n"},
        {"BLOCK = 64\nSMS ?= 60 70\n", " SMS=\"$HEDDLE_SM\"\n"},
        {"BLOCK = 64\nARCH = 64\n# -arch=sm_70\n", "NVCC_APPEND_FLAGS: $NVCC_GENCODE"},
        {"FLAGS = -O2 -arch=sm_70\n", "cuda: [12.4]\n"},
        {"FLAGS = -arch=sm_86\nFLAGS += -Iinclude\n", "sm: [86]\n"},
        {"a:\n\tnvcc -arch=native a.cu\n", "# The build picks its own architecture"},
        {"ARCH = sm_70\ncheck: a\n", "test:\n  run: make check ARCH=\"sm_$HEDDLE_SM\"\n"},
        {0},
    };
    assert_drafts("Makefile", CASES);
}

TEST(cmake_is_held_to_the_architectures_that_it_insists_on)
{
    static const char *const CASES[][2] = {
        {"set(CMAKE_CUDA_ARCHITECTURES \"86;75-real\")\n", "sm: [75+86]\n"},
        {"set_target_properties(a PROPERTIES CUDA_ARCHITECTURES 70 CXX_STANDARD 17)\n", "sm: [70]\n"},
        {"if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)\n set(CMAKE_CUDA_ARCHITECTURES 70)\nendif()\n",
         "sm: [80, 90]\n"},
        {"set(CMAKE_CUDA_ARCHITECTURES 70 CACHE STRING \"\")\n", "sm: [80, 90]\n"},
        {"set(CMAKE_CUDA_ARCHITECTURES native)\n", "# The project overrides CMAKE_CUDA_ARCHITECTURES"},
        {"cmake_minimum_required(VERSION 3.28...4.0)\n", "packages: [cmake>=3.28]\n"},
        {"target_link_libraries(a CUDA::cufft_static)\n", "needs: [cufft]\n"},
        {0},
    };
    assert_drafts("CMakeLists.txt", CASES);
}

TEST(the_matrix_holds_what_works_together)
{
    g_autofree char *plain = draft("meson.build", "");
    assert_contains(plain, "  cuda: [12.4, 13.0]\n  compiler: [gcc-12]\n");
    g_autofree char *needy =
        draft("meson.build", "", "a.cu", "\uFEFF#include <cublas_v2.h>\n// #include <cufft.h>\n");
    assert_contains(needy, "  cuda: [12.4]\n");
    assert_contains(needy, "needs: [cublas]\n");
}

TEST(tests_go_on_a_card_if_the_sources_use_one)
{
    g_autofree char *host = draft("Cargo.toml", "", "lib.rs", "#[test]\nfn adds() {}\n");
    assert_contains(host, "\ntest:\n  run: cargo test");
    g_autofree char *card = draft("CMakeLists.txt", "add_test(NAME a COMMAND a)", "a.cu", "f<<<1, 1>>>();");
    assert_contains(card, "\ngpu_test:");
    assert_contains(card, "  require: none");
}

TEST(a_pytorch_extension_gets_toolkits_of_pytorchs_own_major_release)
{
    g_autofree char *text = draft("setup.py", "CUDAExtension('a', ['a.cu'])", "Makefile", "", "a.cu",
                                  "#include <ATen/cuda/CUDAContext.h>\n");
    g_autofree char *wary =
        draft("setup.py", "kind = CUDAExtension if torch.cuda.is_available() else CppExtension");
    assert_contains(wary, "torch.cuda.is_available = lambda: True");
    assert_contains(text, "build: python setup.py build_ext --inplace\n");
    assert_contains(text, "  cuda: [12.4]\n");
    assert_contains(text, "needs: [cublas, cusolver, cusparse]\npackages: [pytorch=*=cuda12*, setuptools");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_makefile_gets_its_architecture_the_way_it_takes_one),
        cmocka_unit_test(cmake_is_held_to_the_architectures_that_it_insists_on),
        cmocka_unit_test(the_matrix_holds_what_works_together),
        cmocka_unit_test(tests_go_on_a_card_if_the_sources_use_one),
        cmocka_unit_test(a_pytorch_extension_gets_toolkits_of_pytorchs_own_major_release),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
