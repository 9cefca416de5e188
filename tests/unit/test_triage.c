#include "tests/unit/unit.h"

#include "matrix/model/each.h"
#include "tests/unit/triage_support.h"

#include <math.h>

#define FIRST(failures) ((const Failure *)(failures)->pdata[0])

/* `expected` is "LINE CATEGORY[ in TEST]" for each failure, joined by "; ". */
static void assert_listed(const GPtrArray *failures, const char *expected)
{
    g_autoptr(GString) found = g_string_new(NULL);
    EACH (const Failure, failure, failures)
        g_string_append_printf(found, "%s%d %s%s%s", found->len ? "; " : "", (int)failure->line,
                               CATEGORY_NAMES[failure->category], failure->test ? " in " : "",
                               failure->test ? failure->test : "");
    assert_string_equal(found->str, expected);
}

static void assert_finds(const char *log, const char *expected)
{
    g_autoptr(GPtrArray) failures = triage_text(log, NULL, NULL, FALSE);
    assert_listed(failures, expected);
}

TEST(independent_failures_are_all_reported_and_repeats_once)
{
    assert_finds("a.cu:1:10: fatal error: cusparse.h: No such file or directory\n"
                 "b.cu:9:10: fatal error: cusparse.h: No such file or directory\n"
                 "c.cu(3): error: identifier \"width\" is undefined\n"
                 "c.cu(8): error: identifier \"height\" is undefined\n"
                 "nvcc fatal   : Unknown option '-fopenmp'\n",
                 "1 missing-header; 3 compile-error; 4 compile-error; 5 unsupported-compiler-flag");
}

TEST(a_tool_that_clang_lacks_is_no_error_in_the_source)
{
    g_autoptr(GPtrArray) failures = triage_text(
        "clang++-19: error: unable to execute command: Executable \"clang-offload-packager\" doesn't exist!\n"
        "clang++-19: error: clang-offload-packager command failed with exit code 1 (use -v to see "
        "invocation)\n",
        NULL, NULL, FALSE);
    assert_listed(failures, "1 missing-dependency");
    assert_non_null(strstr(FIRST(failures)->hint, "clang-tools"));
}

TEST(errors_that_follow_from_the_first_are_left_out)
{
    assert_finds("k.cu(2): error: namespace \"std\" has no member \"variant\"\n"
                 "k.cu(2): error: identifier \"v\" is undefined\n"
                 "k.cu(5): error: expected a \";\"\n"
                 "3 errors detected in the compilation of \"k.cu\".\n"
                 "m.cu(5): error: expected a \";\"\n",
                 "1 compile-error; 5 compile-error");
}

TEST(a_kill_comes_before_the_thousand_errors_above_it)
{
    g_autoptr(GString) log = g_string_new("FAILED: CMakeFiles/app.dir/main.cu.o\n");
    for (int i = 1; i <= 1000; i++)
        g_string_append_printf(log,
                               "/usr/lib/gcc/x86_64-linux-gnu/12/include/avx512fp16intrin.h(%d): error: "
                               "invalid combination of type specifiers\n",
                               i);
    g_string_append(log, "Killed\nninja: build stopped: subcommand failed.\n");
    g_autoptr(GPtrArray) failures = triage_text(log->str, NULL, NULL, TRUE);
    assert_listed(failures, "1002 out-of-memory; 2 unsupported-host-compiler");
    assert_string_equal(FIRST(failures)->file, "CMakeFiles/app.dir/main.cu.o");
}

TEST(a_bare_signal_is_the_compilers_only_if_it_was_making_an_object)
{
    assert_finds("Segmentation fault\nmake: *** [Makefile:3: k.cu.o] Error 139\n", "1 compiler-crash");
    assert_finds("FAILED: k.cu.o\nnvcc -c k.cu\nSegmentation fault\n", "3 compiler-crash");
    assert_finds("Segmentation fault\nmake: *** [Makefile:3: check] Error 139\n", "1 test-failure");
}

TEST(an_error_in_a_standard_header_is_the_projects_if_it_instantiated_the_template)
{
    const char *error = "/usr/include/c++/12/bits/stl_pair.h(46): error: qualified name is not allowed\n";
    g_autofree char *instantiated = g_strconcat(error, "    detected during instantiation of \"f\"\n", NULL);
    assert_finds(error, "1 unsupported-host-compiler");
    assert_finds(instantiated, "1 compile-error");
}

TEST(the_axes_sharpen_the_category_but_not_the_signature)
{
    static const struct {
        const char *name, *axes;
        Category category;
    } CASES[] = {
        {"__dp4a", "{\"sm\": \"60\"}", CATEGORY_GPU_ARCH_TOO_OLD},
        {"__dp4a", "{\"sm\": \"60+90a\"}", CATEGORY_GPU_ARCH_TOO_OLD},
        {"__dp4a", "{\"sm\": \"100\"}", CATEGORY_COMPILE_ERROR},
        {"cudaThreadSynchronize", "{\"cuda\": \"13.0\"}", CATEGORY_REMOVED_API},
        {"cudaThreadSynchronize", "{\"cuda\": \"12.10\"}", CATEGORY_COMPILE_ERROR},
        {"__builtin_ia32_ldtilecfg", "{}", CATEGORY_UNSUPPORTED_HOST_COMPILER},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autofree char *log =
            g_strdup_printf("k.cu(1): error: identifier \"%s\" is undefined", CASES[i].name);
        g_autofree char *pasted = triage_first_signature(log);
        g_autoptr(GPtrArray) failures = triage_text(log, NULL, CASES[i].axes, TRUE);
        assert_int_equal(FIRST(failures)->category, CASES[i].category);
        assert_string_equal(FIRST(failures)->signature, pasted);
    }
}

TEST(the_hint_for_a_header_depends_on_the_toolkit)
{
    const char *log = "t.cuh:3:10: fatal error: nvToolsExt.h: No such file or directory\n";
    g_autoptr(GPtrArray) dropped = triage_text(log, NULL, "{\"cuda\": \"12.9\"}", TRUE);
    g_autoptr(GPtrArray) not_installed = triage_text(log, NULL, "{\"cuda\": \"12.6\"}", TRUE);
    assert_string_equal(FIRST(dropped)->hint, "CUDA 12.9 dropped NVTX v2: include <nvtx3/nvToolsExt.h>");
    assert_string_equal(FIRST(dropped)->file, "t.cuh");
    assert_contains(FIRST(not_installed)->hint, "`needs`");
}

TEST(each_failing_test_is_a_failure_and_passing_ones_are_forgotten)
{
    assert_finds(
        "1/2 Test #1: unit ....***Failed    0.01 sec\n"
        "[ RUN      ] A.Quiet\nCUDA error: out of memory\n[       OK ] A.Quiet (0 ms)\n"
        "[ RUN      ] A.One\nt.cu:3: Failure\nValue of: ok\nt.cu:4: Failure\n[  FAILED  ] A.One (0 ms)\n"
        "[ RUN      ] A.Two\n[  FAILED  ] A.Two (0 ms)\n"
        "[  FAILED  ] 2 tests, listed below:\n[  FAILED  ] A.One\n[  FAILED  ] A.Two\n"
        "2/2 Test #2: slow ....***Timeout   9.00 sec\n",
        "7 test-failure in A.One; 11 test-failure in A.Two; 15 timeout in slow");
}

TEST(interleaved_output_goes_to_the_test_whose_number_it_bears)
{
    assert_finds("    Start 1: sort\n    Start 2: scan\n"
                 "1: no kernel image is available for execution on the device\n"
                 "2: CUDA error: out of memory\n"
                 "1/2 Test #2: scan ....   Passed    0.01 sec\n"
                 "2/2 Test #1: sort ....***Failed    0.01 sec\n",
                 "3 no-kernel-image in sort");
}

TEST(tests_that_a_fault_on_the_card_took_down_share_the_culprits_signature)
{
    g_autoptr(GPtrArray) failures =
        triage_text("[ RUN      ] A.Writes\nan illegal memory access was encountered\n[  FAILED  ] A.Writes\n"
                    "[ RUN      ] A.Next\nan illegal memory access was encountered\n[  FAILED  ] A.Next\n",
                    NULL, NULL, TRUE);
    assert_listed(failures, "2 gpu-memory-error in A.Writes; 5 gpu-memory-error in A.Next");
    assert_string_equal(FIRST(failures)->signature, ((const Failure *)failures->pdata[1])->signature);
}

TEST(the_sanitizer_fails_a_test_that_thinks_it_passed)
{
    assert_finds("[ RUN      ] A.Reads\n========= Invalid __global__ read of size 4 bytes\n"
                 "[       OK ] A.Reads (1 ms)\n",
                 "2 gpu-memory-error in A.Reads");
}

TEST(a_tolerance_failure_keeps_its_error_and_its_limit)
{
    static const struct {
        const char *log;
        double observed, limit;
    } CASES[] = {
        {"sum: values are not close enough: relative error 0.00958 exceeds rtol 0.005", 0.00958, 0.005},
        {"The difference between a and b is 0.5, which exceeds kTol, where\na evaluates to 1,\n"
         "b evaluates to 1.5, and\nkTol evaluates to 0.01.",
         0.5, 0.01},
        {"AssertionError: Tensor-likes are not close!\n\nMismatched elements: 7 / 288 (2.4%)\n"
         "Greatest absolute difference: 0.25 at index (1, 2) (up to 1e-05 allowed)",
         0.25, 1e-5},
        {"Not equal to tolerance rtol=0.001, atol=0\nMax absolute difference: 18.\n"
         "Max relative difference: 0.36",
         0.36, 0.001},
        {"E   assert 0.75 == 0.5 ± 1.0e-03", 0.25, 0.001},
        {"  CHECK( s == Approx(2.0).epsilon(1e-6) )\nwith expansion:\n  3.0f == Approx( 2.0 )", 0.5, 1e-6},
        {"  1.25 is within 0.01 of 1.0", 0.25, 0.01},
        {"max abs diff = 3.1e-02 (allowed 1.0e-03)\nTest gemm FAILED", 0.031, 0.001},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(GPtrArray) failures = triage_text(CASES[i].log, NULL, NULL, TRUE);
        const Failure *failure = FIRST(failures);
        if (failures->len != 1 || failure->category != CATEGORY_NUMERICAL_TOLERANCE ||
            !failure->has_tolerance || fabs(failure->observed - CASES[i].observed) > 1e-12 ||
            fabs(failure->limit - CASES[i].limit) > 1e-12)
            fail_msg("%g and %g from %s", failure->observed, failure->limit, CASES[i].log);
    }
}

TEST(what_a_build_got_past_is_not_blamed_for_what_stopped_it)
{
    assert_finds("fatal: unable to access 'https://example.org/a.git/': Could not resolve host: example.org\n"
                 "+ make\nk.cu(1): error: expected a \";\"\nmake: *** [Makefile:2: k.o] Error 1\n",
                 "3 compile-error");
}

TEST(a_network_error_long_ago_is_not_why_a_step_failed)
{
    g_autoptr(GString) log = g_string_new("telemetry: Connection refused\n");
    for (int i = 0; i < 998; i++)
        g_string_append(log, "working\n");
    g_string_append(log, "giving up\n");
    g_autoptr(GPtrArray) failures = triage_text(log->str, NULL, NULL, TRUE);
    assert_listed(failures, "1000 unknown");
}

TEST(another_jobs_success_does_not_excuse_an_error)
{
    assert_finds("FAILED: k.cu.o\nk.cu(1): error: expected a \";\"\n-- Build files have been written to: /x\n"
                 "ninja: build stopped: subcommand failed.\n",
                 "2 compile-error");
}

static void assert_explains(const char *text, const char *expected)
{
    g_autoptr(Triage) triage = triage_new_for_pasted_text(NULL);
    triage_feed(triage, text, strlen(text));
    g_autoptr(GPtrArray) failures = triage_finish(triage, FALSE);
    assert_listed(failures, expected);
}

TEST(the_prose_of_a_report_counts_only_when_there_is_no_log)
{
    assert_explains(
        "Maybe CUDA out of memory\n```\nnvcc fatal   : Unknown option '-x'\n```\nAll tests passed\n",
        "3 unsupported-compiler-flag");
    assert_explains("I get CUDA out of memory on every run", "1 gpu-out-of-memory");
}

TEST(a_build_log_has_no_prose)
{
    static const char LOG[] = "```\nnvcc fatal   : Unknown option '-x'\n```\nCUDA out of memory\n";
    assert_finds(LOG, "2 unsupported-compiler-flag; 4 gpu-out-of-memory");
    assert_explains(LOG, "2 unsupported-compiler-flag");
}

TEST(a_step_that_failed_always_has_a_failure)
{
    static const char *const CASES[][2] = {
        {"", "1 unknown"},
        {"step 1\nstep 2\n\n", "2 unknown"},
        {"the table is wrong\ncleaning up\n", "1 unknown"},
        {"bad luck\nmake: *** [Makefile:2: all] Error 3\n", "1 unknown"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(GPtrArray) failures = triage_text(CASES[i][0], NULL, NULL, TRUE);
        assert_listed(failures, CASES[i][1]);
    }
}

TEST(lines_are_numbered_from_the_first_given_and_shown_without_colour)
{
    static const char LOG[] = "10%\r50%\r\n\0\n\033[01mk.c:1:2:\033[m\033[K error: ‘x’ \xff undeclared\r\n";
    g_autoptr(Triage) triage = triage_new(NULL, NULL, 40);
    triage_feed(triage, LOG, sizeof LOG - 1);
    g_autoptr(GPtrArray) failures = triage_finish(triage, FALSE);
    assert_listed(failures, "42 compile-error");
    assert_string_equal(FIRST(failures)->text, "k.c:1:2: error: ‘x’ \uFFFD undeclared");
}

TEST(a_flood_of_failures_is_capped_and_cannot_hide_a_full_disk)
{
    g_autoptr(GString) log = g_string_new(NULL);
    for (int i = 0; i < 1500; i++)
        g_string_append_printf(log, "[  FAILED  ] A.T%d (0 ms)\nundefined reference to `f%d'\n", i, i);
    g_string_append(log, "No space left on device\n");
    g_autoptr(GPtrArray) failures = triage_text(log->str, NULL, NULL, TRUE);
    assert_int_equal(failures->len, TRIAGE_MAX_FAILURES);
    assert_int_equal(FIRST(failures)->category, CATEGORY_INFRASTRUCTURE);
}

TEST(a_projects_rules_come_first_and_its_groups_identify_the_fault)
{
    g_autoptr(TriageRules) rules = triage_rules_new();
    assert_true(
        triage_rules_add(rules, "^licence '(\\w+)' expired on", CATEGORY_INFRASTRUCTURE, "Renew it", NULL));
    assert_true(triage_rules_add(rules, "^\\d\\d$", CATEGORY_TIMEOUT, NULL, NULL));
    assert_true(triage_rules_ignore(rules, "probe:", NULL));
    g_autoptr(GPtrArray) failures = triage_text("probe: CUDA error: out of memory\n"
                                                "10:00:00 licence ‘mesh’ expired on Monday\n"
                                                "licence 'mesh' expired on Friday\n"
                                                "licence 'fft' expired on Friday\n42\n",
                                                rules, NULL, FALSE);
    assert_listed(failures, "2 infrastructure; 4 infrastructure; 5 timeout");
    assert_string_equal(FIRST(failures)->hint, "Renew it");
}

TEST(a_bad_pattern_is_refused_with_the_reason)
{
    static const char *const CASES[][2] = {
        {"error (", "missing closing parenthesis"}, {"a|", "matches an empty line"}, {"(*UTF)a", "UTF"}};
    g_autoptr(TriageRules) rules = triage_rules_new();
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(GError) error = NULL;
        assert_false(triage_rules_ignore(rules, CASES[i][0], &error));
        assert_contains(error->message, CASES[i][1]);
    }
    for (int i = 0; i < TRIAGE_MAX_PROJECT_RULES; i++)
        assert_true(triage_rules_ignore(rules, "noise", NULL));
    assert_false(triage_rules_ignore(rules, "noise", NULL));
}

TEST(a_pattern_that_backtracks_for_ever_does_not_stop_the_rest)
{
    g_autoptr(TriageRules) rules = triage_rules_new();
    assert_true(triage_rules_add(rules, "(a+)+$", CATEGORY_TIMEOUT, NULL, NULL));
    g_autoptr(GString) log = g_string_new(NULL);
    for (int i = 0; i < 999; i++)
        g_string_append(log, "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa!\n");
    g_string_append(log, "Killed\n");
    g_autoptr(GPtrArray) failures = triage_text(log->str, rules, NULL, FALSE);
    assert_listed(failures, "1000 out-of-memory");
}

TEST(what_the_runner_saw_is_signed_by_subject_and_file_name)
{
    g_autoptr(Failure) here =
        triage_runner_failure(CATEGORY_OUT_OF_MEMORY, "cicc", "/src/a/k.cu", "killed at 1 GB", 9);
    g_autoptr(Failure) there =
        triage_runner_failure(CATEGORY_OUT_OF_MEMORY, "cicc", "k.cu", "killed at 2 GB", 70);
    g_autoptr(Failure) other =
        triage_runner_failure(CATEGORY_OUT_OF_MEMORY, "ptxas", "k.cu", "killed at 1 GB", 9);
    assert_string_equal(here->signature, there->signature);
    assert_string_not_equal(here->signature, other->signature);
    assert_contains(here->hint, "limits.memory");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(independent_failures_are_all_reported_and_repeats_once),
        cmocka_unit_test(a_tool_that_clang_lacks_is_no_error_in_the_source),
        cmocka_unit_test(errors_that_follow_from_the_first_are_left_out),
        cmocka_unit_test(a_kill_comes_before_the_thousand_errors_above_it),
        cmocka_unit_test(a_bare_signal_is_the_compilers_only_if_it_was_making_an_object),
        cmocka_unit_test(an_error_in_a_standard_header_is_the_projects_if_it_instantiated_the_template),
        cmocka_unit_test(the_axes_sharpen_the_category_but_not_the_signature),
        cmocka_unit_test(the_hint_for_a_header_depends_on_the_toolkit),
        cmocka_unit_test(each_failing_test_is_a_failure_and_passing_ones_are_forgotten),
        cmocka_unit_test(interleaved_output_goes_to_the_test_whose_number_it_bears),
        cmocka_unit_test(tests_that_a_fault_on_the_card_took_down_share_the_culprits_signature),
        cmocka_unit_test(the_sanitizer_fails_a_test_that_thinks_it_passed),
        cmocka_unit_test(a_tolerance_failure_keeps_its_error_and_its_limit),
        cmocka_unit_test(what_a_build_got_past_is_not_blamed_for_what_stopped_it),
        cmocka_unit_test(a_network_error_long_ago_is_not_why_a_step_failed),
        cmocka_unit_test(another_jobs_success_does_not_excuse_an_error),
        cmocka_unit_test(the_prose_of_a_report_counts_only_when_there_is_no_log),
        cmocka_unit_test(a_build_log_has_no_prose),
        cmocka_unit_test(a_step_that_failed_always_has_a_failure),
        cmocka_unit_test(lines_are_numbered_from_the_first_given_and_shown_without_colour),
        cmocka_unit_test(a_flood_of_failures_is_capped_and_cannot_hide_a_full_disk),
        cmocka_unit_test(a_projects_rules_come_first_and_its_groups_identify_the_fault),
        cmocka_unit_test(a_bad_pattern_is_refused_with_the_reason),
        cmocka_unit_test(a_pattern_that_backtracks_for_ever_does_not_stop_the_rest),
        cmocka_unit_test(what_the_runner_saw_is_signed_by_subject_and_file_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
