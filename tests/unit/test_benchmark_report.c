#include "matrix/model/each.h"
#include "runners/report/benchmark_report.h"
#include "runners/report/lenient_json.h"
#include "tests/unit/unit.h"

static char *read_seed(const char *name)
{
    g_autofree char *path = g_build_filename("tests/fuzz/seeds/benchmarks", name, NULL);
    char *text = NULL;
    assert_true(g_file_get_contents(path, &text, NULL, NULL));
    return g_strchomp(text);
}

static void assert_figures(const GPtrArray *figures, const char *expected)
{
    g_autoptr(GString) lines = g_string_new(NULL);
    EACH (const BenchmarkFigure, figure, figures) {
        g_autofree char *time = benchmark_format_time(figure->seconds);
        g_string_append_printf(lines, "%s = %s\n", figure->name, figure->failure ?: time);
    }
    assert_string_equal(lines->str, expected);
}

static void assert_seed_gives(const char *name, const char *expected)
{
    g_autofree char *text = read_seed(name);
    g_autoptr(GPtrArray) figures = benchmark_figures_new();
    assert_true(benchmark_report_parse(name, text, strlen(text), NULL, figures, NULL));
    assert_figures(figures, expected);
}

static void assert_refused(const char *text, gsize length, const char *words)
{
    g_autoptr(GPtrArray) figures = benchmark_figures_new();
    g_autoptr(GError) error = NULL;
    assert_false(benchmark_report_parse("r", text, length, NULL, figures, &error));
    assert_true(g_str_has_prefix(error->message, "r:"));
    assert_contains(error->message, words);
    assert_int_equal(figures->len, 0);
}

TEST(google_benchmark_gives_the_median_of_repetitions_in_any_unit)
{
    assert_seed_gives("google.json", "copy/8 = 500 ns\nscan = 2.00 s\nsort = no memory\n"
                                     "NaN \"[1]\" = its time is not a positive number\n");
}

TEST(nvbench_gives_each_state_without_its_device)
{
    assert_seed_gives("nvbench.json",
                      "reduce T=F32 N=2^20 = 250 us\nreduce T=F64 N=2^20 = bad launch\nempty = 2.00 s\n");
}

TEST(pytest_benchmark_gives_the_median)
{
    assert_seed_gives("pytest.json", "bench.py::test_add[8] = 2.00 ms\n");
}

TEST(catch2_names_a_benchmark_by_its_case_and_sections)
{
    assert_seed_gives("catch2.xml", "sums/all = 1.50 us\nsums/small/warp = 2.00 ms\nsums/all #2 = 1.60 us\n"
                                    "sums/throws = boom\n");
}

TEST(a_name_that_an_earlier_report_has_gets_the_file_before_it)
{
    g_autofree char *text = read_seed("pytest.json");
    g_autoptr(GPtrArray) figures = benchmark_figures_new();
    assert_true(benchmark_report_parse("a.json", text, strlen(text), NULL, figures, NULL));
    assert_true(benchmark_report_parse("b.json", text, strlen(text), NULL, figures, NULL));
    assert_figures(figures, "bench.py::test_add[8] = 2.00 ms\nb.json: bench.py::test_add[8] = 2.00 ms\n");
}

TEST(a_report_that_is_cut_anywhere_says_so)
{
    static const char *const NAMES[] = {"google.json", "nvbench.json", "pytest.json", "catch2.xml"};
    for (gsize i = 0; i < G_N_ELEMENTS(NAMES); i++) {
        g_autofree char *text = read_seed(NAMES[i]);
        for (gsize length = 0; length < strlen(text); length++)
            assert_refused(text, length, length ? "cut short" : "is empty");
    }
}

TEST(another_kind_of_file_is_refused_with_the_way_out)
{
    static const char *const CASES[][2] = {
        {"name,real_time\ncopy,3", "--benchmark_out"},
        {"<testsuites/>", "--reporter xml"},
        {"{\"version\": 2, \"test-run\": {}}", "--reporter xml"},
        {"{\"a\": [1,\n2],\nwarming up\n}", "r:3: this is not JSON"},
        {"{\"context\": {}, \"benchmarks\": [{\"real_time\": 1, \"time_unit\": \"min\"}]}", "time_unit"},
        {"{\"devices\": [], \"benchmarks\": [{\"states\": {}}]}", "newer nvbench"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++)
        assert_refused(CASES[i][0], strlen(CASES[i][0]), CASES[i][1]);
}

static GString *repeat(const char *start, const char *item, int count, const char *end)
{
    GString *text = g_string_new(start);
    for (int i = 0; i < count; i++)
        g_string_append(text, item);
    return g_string_append(text, end);
}

TEST(a_huge_report_is_read_or_refused)
{
    g_autoptr(GString) many = repeat("<Catch>", "<BenchmarkResults/>", BENCHMARKS_MAX + 1, "</Catch>");
    assert_refused(many->str, many->len, "limit of 10000 benchmarks");
    g_autoptr(GString) values = repeat("{\"a\": [", "{},", LENIENT_JSON_MAX_VALUES / 2, "{}]}");
    assert_refused(values->str, values->len, "values; run fewer");
    g_autoptr(GString) deep = repeat("{\"a\": ", "[", 5000, "");
    assert_refused(deep->str, deep->len, "r:1: ");

    g_autoptr(GString) samples =
        repeat("{\"machine_info\": {}, \"benchmarks\": [{\"fullname\": \"a\", \"stats\": {\"data\": [", "1,",
               LENIENT_JSON_MAX_VALUES + 1, "1], \"median\": 1}}]}");
    g_autoptr(GPtrArray) figures = benchmark_figures_new();
    assert_true(benchmark_report_parse("r", samples->str, samples->len, NULL, figures, NULL));
    assert_figures(figures, "a = 1.00 s\n");
}

TEST(secrets_are_masked)
{
    static const char REPORT[] = "<Catch><BenchmarkResults name='a open-sesame'>"
                                 "<failed message='open-sesame'/></BenchmarkResults></Catch>";
    g_autoptr(GPtrArray) figures = benchmark_figures_new();
    assert_true(benchmark_report_parse("r", REPORT, strlen(REPORT), (char *[]){"T=open-sesame", NULL},
                                       figures, NULL));
    assert_figures(figures, "a *** = ***\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(google_benchmark_gives_the_median_of_repetitions_in_any_unit),
        cmocka_unit_test(nvbench_gives_each_state_without_its_device),
        cmocka_unit_test(pytest_benchmark_gives_the_median),
        cmocka_unit_test(catch2_names_a_benchmark_by_its_case_and_sections),
        cmocka_unit_test(a_name_that_an_earlier_report_has_gets_the_file_before_it),
        cmocka_unit_test(a_report_that_is_cut_anywhere_says_so),
        cmocka_unit_test(another_kind_of_file_is_refused_with_the_way_out),
        cmocka_unit_test(a_huge_report_is_read_or_refused),
        cmocka_unit_test(secrets_are_masked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
