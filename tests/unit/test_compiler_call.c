/* How the shim reads a compiler's arguments. */
#include "tests/unit/unit.h"

#include "runners/shim/compiler_call.h"
#include "runners/shim/shim.h"

#include <glib/gstdio.h>
#include <unistd.h>

/* The parts of nvcc's dry run that the shim looks at. */
#define HOST_COMPILER "\"" WRAPPER_DIR_MOUNT "/bin\"/g++"
#define DRY_RUN "#$ _HERE_=/cuda/bin\n#$ " HOST_COMPILER " -E a.cu -o /tmp/tmpxft_00001234_0-5_a.ii\n"
#define DRY_RUN_WITH_LIST DRY_RUN "#$ -- Filter Dependencies -- > a.d\n"

/* The shim frees nothing, because it is short-lived. */
int __lsan_is_turned_off(void); // NOLINT
int __lsan_is_turned_off(void)  // NOLINT
{
    return 1;
}

static CompilerCall host(const char *command)
{
    return compiler_call_read(g_strsplit(command, " ", 0), NULL);
}

static CompilerCall nvcc(const char *command, const char *dry_run)
{
    return compiler_call_read(g_strsplit(command, " ", 0), dry_run);
}

TEST(the_output_is_found_however_it_is_spelled)
{
    const CompilerCall calls[] = {
        host("g++ -c a.cpp -o out/a.o"),
        host("g++ -c a.cpp -oout/a.o"),
        nvcc("nvcc -c a.cu -o=out/a.o", DRY_RUN),
        nvcc("nvcc --compile --output-file out/a.o a.cu", DRY_RUN),
        nvcc("nvcc -dc --output-file=out/a.o a.cu", DRY_RUN),
    };
    for (gsize i = 0; i < G_N_ELEMENTS(calls); i++) {
        assert_true(calls[i].cacheable);
        assert_string_equal(calls[i].output, "out/a.o");
    }
}

TEST(without_an_output_the_object_is_named_after_the_source_in_the_working_directory)
{
    assert_string_equal(host("gcc -c src.d/a.b.c").output, "a.b.o");
}

TEST(an_option_of_nvcc_that_starts_with_o_is_no_output)
{
    CompilerCall call = nvcc("nvcc -c a.cu -optf flags.c", DRY_RUN);
    assert_string_equal(call.output, "a.o");
    assert_string_equal(call.source, "a.cu");
}

TEST(the_value_of_an_option_is_no_source)
{
    CompilerCall call = host("g++ -include first.cpp -MD -MT target.c -c a.cpp");
    assert_true(call.cacheable);
    assert_string_equal(call.source, "a.cpp");
}

TEST(a_file_with_any_ending_is_the_source_if_the_language_is_given)
{
    assert_true(g_file_set_contents("kernel.inc", "", 0, NULL));
    assert_string_equal(nvcc("nvcc -x cu -c kernel.inc -o a.o", DRY_RUN).source, "kernel.inc");
    assert_null(nvcc("nvcc -c kernel.inc -o a.o", DRY_RUN).source);
    g_remove("kernel.inc");
}

TEST(preprocessing_and_linking_compile_nothing)
{
    assert_null(host("gcc -E a.c").source);
    assert_null(nvcc("nvcc -M a.cu", DRY_RUN).source);
    assert_null(host("g++ a.o b.o -o program").source);
}

TEST(the_dependency_file_is_the_one_named_or_else_lies_beside_the_output)
{
    assert_string_equal(host("gcc -c a.c -MD -MF deps/a.d").dependencies, "deps/a.d");
    assert_string_equal(host("gcc -c a.c -MMD -o out/a.o").dependencies, "out/a.d");
    assert_null(host("gcc -c a.c").dependencies);
}

TEST(a_call_with_an_input_or_output_that_the_shim_cannot_follow_is_not_cached)
{
    static const char *const COMMANDS[] = {
        "gcc a.c -o program",
        "gcc -c a.c b.c",
        "gcc -c a.c -o a.o -o b.o",
        "gcc -c a.c -MF a.d",
        "gcc -c a.c -fplugin=p.so",
        "gcc -c -x assembler a.c",
        "clang++ --offload-arch=native -c a.cu",
        "gcc -c a.c -o /dev/null",
    };
    assert_true(host("gcc -c a.c").cacheable);
    for (gsize i = 0; i < G_N_ELEMENTS(COMMANDS); i++)
        if (host(COMMANDS[i]).cacheable)
            fail_msg("\"%s\" would be cached", COMMANDS[i]);
}

TEST(options_that_only_the_dry_run_shows_count_too)
{
    assert_true(nvcc("nvcc -c a.cu", DRY_RUN).cacheable);
    assert_true(nvcc("nvcc -c a.cu -MD", DRY_RUN_WITH_LIST).cacheable);
    assert_false(nvcc("nvcc -c a.cu", DRY_RUN_WITH_LIST).cacheable);
    assert_false(nvcc("nvcc -c a.cu", DRY_RUN "#$ g++ -fplugin=p.so a.cpp\n").cacheable);
}

TEST(a_host_compiler_that_the_lock_does_not_cover_is_not_cached)
{
    const char *dry_run =
        "#$ _HERE_=/cuda/bin\n#$ \"/opt/other\"/g++ -E a.cu -o \"/tmp/tmpxft_00001234_0-5_a.ii\"\n";
    assert_false(nvcc("nvcc -c a.cu", dry_run).cacheable);
}

TEST(cmakes_own_files_are_passed_over_only_in_its_probes)
{
    CompilerCall id = nvcc("nvcc CMakeCUDACompilerId.cu", DRY_RUN),
                 abi = nvcc("nvcc -c CMakeCUDACompilerABI.cu", DRY_RUN),
                 other = nvcc("nvcc -c a.cu", DRY_RUN);
    assert_true(compiler_call_is_probe_file(&id, "tmp/a_dlink.o"));
    assert_true(compiler_call_is_probe_file(&abi, "CMakeFiles/cmTC_9f3e1.dir/includes_CUDA.rsp"));
    assert_false(compiler_call_is_probe_file(&id, "/src/forced.h"));
    assert_false(compiler_call_is_probe_file(&other, "tmp/a.h"));
    assert_false(compiler_call_is_probe_file(&other, "CMakeFiles/cmTC_9f3e1.dir/a.h"));
}

TEST(cmakes_random_names_are_blanked_only_in_its_own_probe)
{
    const char *text = "tmpxft_0000abcd_1 cmTC_9f3e1.dir";
    CompilerCall probe = nvcc("nvcc -c CMakeCUDACompilerABI.cu", DRY_RUN),
                 other = nvcc("nvcc -c a.cu", DRY_RUN);
    assert_string_equal(compiler_call_blank_random_names(&probe, text), "tmpxft_00000000_1 cmTC_00000.dir");
    assert_string_equal(compiler_call_blank_random_names(&other, text), "tmpxft_00000000_1 cmTC_9f3e1.dir");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_output_is_found_however_it_is_spelled),
        cmocka_unit_test(without_an_output_the_object_is_named_after_the_source_in_the_working_directory),
        cmocka_unit_test(an_option_of_nvcc_that_starts_with_o_is_no_output),
        cmocka_unit_test(the_value_of_an_option_is_no_source),
        cmocka_unit_test(a_file_with_any_ending_is_the_source_if_the_language_is_given),
        cmocka_unit_test(preprocessing_and_linking_compile_nothing),
        cmocka_unit_test(the_dependency_file_is_the_one_named_or_else_lies_beside_the_output),
        cmocka_unit_test(a_call_with_an_input_or_output_that_the_shim_cannot_follow_is_not_cached),
        cmocka_unit_test(options_that_only_the_dry_run_shows_count_too),
        cmocka_unit_test(a_host_compiler_that_the_lock_does_not_cover_is_not_cached),
        cmocka_unit_test(cmakes_own_files_are_passed_over_only_in_its_probes),
        cmocka_unit_test(cmakes_random_names_are_blanked_only_in_its_own_probe),
    };
    /* The shim looks at the files that the arguments name, so the tests run in an empty folder. */
    g_autofree char *folder = g_dir_make_tmp("heddle-XXXXXX", NULL);
    if (!folder || chdir(folder) != 0)
        return 1;
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    g_rmdir(folder);
    return failed;
}
