#include "tests/unit/unit.h"

#include "matrix/history/build_report.h"
#include "matrix/history/source_place.h"
#include "matrix/history/unbuilt_base.h"
#include "matrix/model/benchmark.h"
#include "matrix/model/change.h"
#include "matrix/model/each.h"
#include "matrix/model/markdown_text.h"
#include "tests/unit/history_support.h"

#define COMMIT "0123456789abcdef0123456789abcdef01234567"

typedef struct {
    Build build;
    GPtrArray *base, *changes;
    Comparison *comparison;
    BuildReport report;
} Story;

/* The letters are those of fake_cells_new. */
static Story *story_new(const char *base, const char *head, BuildState verdict)
{
    Story *story = g_new0(Story, 1);
    story->build =
        (Build){.id = 2, .state = verdict, .source = source_new(), .cells = fake_cells_new(2, head)};
    story->build.source->commit = g_strdup(COMMIT);
    story->base = fake_cells_new(1, base);
    story->changes = change_list_new();
    story->report = (BuildReport){.name = "heddle",
                                  .build = &story->build,
                                  .cells = story->build.cells,
                                  .changes = story->changes,
                                  .base = 1,
                                  .base_commit = "fedcba9876",
                                  .site = "https://ci.invalid",
                                  .files_url = "https://git.invalid/a/b/blob/C"};
    return story;
}

static void story_free(Story *story)
{
    source_free(story->build.source);
    g_free(story->build.reason);
    g_ptr_array_unref(story->build.cells);
    g_ptr_array_unref(story->base);
    g_ptr_array_unref(story->changes);
    g_clear_pointer(&story->comparison, comparison_free);
    g_free(story);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Story, story_free)

static char *tell(Story *story)
{
    g_clear_pointer(&story->comparison, comparison_free);
    story->report.comparison = story->comparison = comparison_new(story->base, story->build.cells);
    return build_report_to_markdown(&story->report);
}

static Failure *failure_of(const GPtrArray *cells, guint at)
{
    return ((Cell *)cells->pdata[at])->outcome.failures->pdata[0];
}

static void set_text(char **field, const char *text)
{
    g_free(*field);
    *field = g_strdup(text);
}

static Change *add_change(Story *story, Metric metric, const char *name, gboolean regressed)
{
    Change *change = g_new(Change, 1);
    *change = (Change){.family = g_strdup(name),
                       .count = 1,
                       .metric = metric,
                       .example = g_strdup(name),
                       .source = g_strdup("k.cu"),
                       .head = 48,
                       .regressed = regressed,
                       .where = selector_new(),
                       .summary = g_strdup("every cell")};
    g_ptr_array_add(story->changes, change);
    return change;
}

static BenchmarkResult *add_benchmark(Story *story, BenchmarkVerdict verdict)
{
    Change *change = add_change(story, METRIC_TIME, "blur/1024", verdict == BENCHMARK_SLOWER);
    g_clear_pointer(&change->source, g_free);
    change->benchmark = benchmark_result_new(change->example);
    change->benchmark->verdict = verdict;
    change->benchmark->base = 0.001;
    change->benchmark->head = 0.0011;
    change->benchmark->change = (TimeChange){0.1, 0.09, 0.11};
    return change->benchmark;
}

static void assert_in_order(const char *text, const char *const *parts)
{
    for (; *parts; parts++) {
        assert_contains(text, *parts);
        text = strstr(text, *parts);
    }
}

TEST(what_the_change_broke_comes_first_and_what_was_broken_last)
{
    g_autoptr(Story) story = story_new("ppo", "pfo", BUILD_FAILED);
    Failure *failure = failure_of(story->build.cells, 1);
    failure->category = CATEGORY_MISSING_HEADER;
    failure->line = 9;
    set_text(&failure->text, "/src/lib/a b.cu(12): error: no `span'");
    set_text(&failure->file, "/src/lib/a b.cu");
    set_text(&failure->hint, "CUDA 13.0 has no <span>. Guard it with `#if A | B`, or ask");
    add_change(story, METRIC_SPILLS, "heavy", TRUE);
    add_change(story, METRIC_STACK, "heavy", FALSE);
    g_autofree char *text = tell(story);
    assert_in_order(
        text,
        (const char *[]){
            "### ❌ heddle: failed, with 1 new cause and 1 worse figure\n",
            "[Build 2](https://ci.invalid/#/builds/2) of `0123456`", "with `fedcba9`.",
            "**missing-header** in 1 cell where `sm = 71`",
            "[`lib/a b.cu:12`](https://git.invalid/a/b/blob/C/lib/a%20b.cu#L12)",
            "```text\n /src/lib/a b.cu(12): error: no 'span'\n```",
            "Hint: CUDA 13.0 has no `<span>`. Guard it with `#if A ¦ B`, or ask\n", "`heddle reproduce 21`",
            "(https://ci.invalid/#/cells/21?line=9)",
            "| [`heavy`](https://git.invalid/a/b/blob/C/k.cu) | ⚠️ **spills 0 → 48 bytes**, stack",
            "| every cell |", "<details><summary>The matrix: 1 passed, 2 failed", "| ✅ passed | ❌ failed |",
            "<details><summary>Broken in the base already: 1 cause", NULL});
}

TEST(slowdowns_come_before_kernels_and_are_fixed_only_once_measured)
{
    g_autoptr(Story) story = story_new("p", "p", BUILD_PASSED);
    story->report.follows_findings = TRUE;
    add_change(story, METRIC_REGISTERS, "blur", FALSE);
    add_benchmark(story, BENCHMARK_SLOWER);
    g_autofree char *slower = tell(story);
    assert_in_order(slower,
                    (const char *[]){"### ⚠️ heddle: passed, with 1 worse figure", "#### Benchmarks",
                                     "| `blur/1024` | ⚠️ **slower by 10.0%", "#### Kernels", NULL});
    assert_null(strstr(slower, "Fixed"));

    g_ptr_array_set_size(story->changes, 0);
    BenchmarkRun *run = ((Cell *)story->build.cells->pdata[0])->outcome.benchmarks =
        benchmark_run_new(COMMIT, 0.03);
    g_autofree char *mended = tell(story);
    assert_contains(mended, "**Fixed:**");
    run->state = BENCHMARK_RUN_DISTURBED;
    g_autofree char *unknown = tell(story);
    assert_contains(unknown, "The benchmarks of 1 cell have no verdict");
    assert_null(strstr(unknown, "Fixed"));

    Outcome *outcome = &((Cell *)story->build.cells->pdata[0])->outcome;
    g_clear_pointer(&outcome->benchmarks, benchmark_run_free);
    outcome_add_step(outcome, STEP_BENCHMARK, STEP_SKIPPED);
    g_autofree char *skipped = tell(story);
    assert_contains(skipped, "not every benchmark was measured");
}

static gboolean says_fixed(Story *story)
{
    story->report.follows_findings = TRUE;
    g_autofree char *text = tell(story);
    return strstr(text, "**Fixed:**") != NULL;
}

TEST(what_was_not_checked_again_is_not_called_fixed)
{
    g_autoptr(Story) still_red = story_new("pe", "pf", BUILD_PASSED),
                     error = story_new("pp", "pe", BUILD_PASSED), story = story_new("p", "p", BUILD_PASSED);
    assert_false(says_fixed(still_red));
    assert_false(says_fixed(error));
    story->report.lacks_base_kernels = TRUE;
    assert_false(says_fixed(story));
    story->report.lacks_base_kernels = FALSE;

    g_autoptr(Story) no_card = story_new("p", "p", BUILD_PASSED);
    outcome_add_step(&((Cell *)no_card->build.cells->pdata[0])->outcome, STEP_GPU_TEST, STEP_SKIPPED);
    assert_true(says_fixed(no_card));
    outcome_add_step(&((Cell *)no_card->base->pdata[0])->outcome, STEP_GPU_TEST, STEP_PASSED);
    assert_false(says_fixed(no_card));

    Outcome *outcome = &((Cell *)story->build.cells->pdata[0])->outcome;
    BenchmarkRun *run = outcome->benchmarks = benchmark_run_new(COMMIT, 0.03);
    BenchmarkResult *result = benchmark_result_new("blur");
    g_ptr_array_add(run->results, result);
    run->counts[result->verdict = BENCHMARK_UNCLEAR]++;
    result->change = (TimeChange){0.05, -0.01, 0.11};
    assert_false(says_fixed(story));
    result->change = (TimeChange){-0.02, -0.05, 0.01};
    assert_true(says_fixed(story));

    outcome_add_step(outcome, STEP_BENCHMARK, STEP_FAILED);
    assert_false(says_fixed(story));
    assert_true(build_report_has_findings(&story->report));
}

TEST(commits_of_the_base_with_no_result_are_counted)
{
    g_autoptr(CommitGraph) graph = commit_graph_new();
    static const char *const PARENTS[][2] = {{"a", ""},      {"b", "a"},    {"c", "b"},          {"d", "c"},
                                             {"early", "a"}, {"late", "c"}, {"merge", "early b"}};
    for (gsize i = 0; i < G_N_ELEMENTS(PARENTS); i++)
        commit_graph_add(graph, PARENTS[i][0], PARENTS[i][1]);
    assert_int_equal(unbuilt_base_count(graph, "a", "d", "early"), 0);
    assert_int_equal(unbuilt_base_count(graph, "a", "d", "late"), 2);
    assert_int_equal(unbuilt_base_count(graph, "a", "d", "merge"), 1);
    assert_int_equal(unbuilt_base_count(graph, "c", "d", "late"), 0);
    assert_int_equal(unbuilt_base_count(graph, "a", "late", "late"), 0);
    commit_graph_set_same_as(graph, "c", "a");
    assert_int_equal(unbuilt_base_count(graph, "a", "d", "late"), 0);
}

static gboolean has_findings(const char *base, const char *head, BuildState verdict, Metric metric)
{
    g_autoptr(Story) story = story_new(base, head, verdict);
    add_change(story, metric, "k", FALSE);
    g_free(tell(story));
    return build_report_has_findings(&story->report);
}

TEST(other_code_with_the_same_figures_is_no_finding)
{
    assert_false(has_findings("pp", "pp", BUILD_PASSED, METRIC_CODE_HASH));
    assert_false(has_findings("pf", "pp", BUILD_PASSED, METRIC_SIZE));
    assert_false(has_findings("pp", "pp", BUILD_PASSED, METRIC_ADDED));
    assert_true(has_findings("pp", "pp", BUILD_PASSED, METRIC_REGISTERS));
    assert_true(has_findings("pp", "pe", BUILD_ERROR, METRIC_CODE_HASH));
    assert_true(has_findings("pp", "pf", BUILD_PASSED, METRIC_CODE_HASH));
}

TEST(a_failure_is_blamed_on_the_change_only_if_the_base_passed_there)
{
    g_autoptr(Story) old = story_new("pf", "pf", BUILD_FAILED), unknown = story_new("pe", "pf", BUILD_FAILED);
    g_autofree char *of_old = tell(old), *of_unknown = tell(unknown);
    assert_contains(of_old, "heddle: failed, as the base does\n");
    assert_contains(of_unknown, "heddle: failed\n");
    assert_contains(of_unknown, "where the base has no result");
    assert_null(strstr(of_old, "by this change"));
    assert_null(strstr(of_unknown, "by this change"));
}

TEST(strangers_are_told_no_secret_and_no_more_than_they_may_see)
{
    g_autoptr(Story) story = story_new("pp", "pf", BUILD_FAILED);
    set_text(&failure_of(story->build.cells, 1)->text, "denied: open`sesame|1");
    set_text(&failure_of(story->build.cells, 1)->file, "open`sesame|1.cu");
    set_text(&add_change(story, METRIC_SPILLS, "hidden_kernel", TRUE)->source, "open`sesame|1.cu");
    story->report.secrets = (char *[]){"KEY=open`sesame|1", NULL};
    g_autofree char *masked = tell(story);
    assert_contains(masked, "denied: ***");
    assert_null(strstr(masked, "sesame"));

    story->report.hides_output = story->report.hides_machine = TRUE;
    story->build.state = BUILD_ERROR;
    story->build.reason = g_strdup_printf("%0140d on node7", 0);
    g_autofree char *hidden = tell(story);
    assert_contains(hidden, "spills 0 → 48 bytes");
    assert_false(g_regex_match_simple("denied|hidden_kernel|\\.cu|node7", hidden, 0, 0));
}

TEST(only_a_file_of_the_repository_is_linked)
{
    g_autoptr(Source) source = source_new();
    source_add_submodule(source, "cub", "https://git.invalid/cub", COMMIT);
    static const char *const CASES[][2] = {
        {"a.cu", "a.cu"},           {"/src/./x/../a.cu", "a.cu"}, {"../../x/a.cu", "x/a.cu"},
        {"cube/a.cu", "cube/a.cu"}, {"/usr/include/a.h", NULL},   {"/src/../etc/a", NULL},
        {"cub/a.cuh", NULL},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autofree char *path = source_place_path(source, CASES[i][0]);
        assert_string_equal(path ?: "none", CASES[i][1] ?: "none");
    }
    assert_int_equal(source_place_line(&(Cause){.file = "a.cu", .text = "a.cu:3:10: error"}), 3);
    assert_int_equal(source_place_line(&(Cause){.file = "t.py", .text = "File \"t.py\", line 7, in f"}), 7);
    assert_int_equal(source_place_line(&(Cause){.file = "a.cu", .text = "in a.cu, 12 errors"}), 0);
}

static char *hostile_text(GRand *random, int most_pieces)
{
    static const char *const PIECES[] = {
        "`",
        "``",
        "```",
        "\n",
        "\r",
        "\n```\n",
        "\n/merge\n",
        "/close",
        "@owner",
        "#1",
        "!1",
        "|",
        "\\",
        "\\|",
        "</details>",
        "<!--",
        "-->",
        "<img src=x>",
        "[",
        "](",
        ")",
        "]: ",
        " ",
        "\t",
        ">>>",
        "~~~",
        "$",
        "*",
        "_",
        "&#64;",
        ":tada:",
        "\xff",
        "\u202e!\u202c",
        "\u2028",
        "é",
        "word",
        "GH-1",
        "a/b#1",
        "deadbeef",
        "www.a.test",
        "https://a.test/",
        ".",
        ",",
        "1.",
    };
    GString *text = g_string_new(NULL);
    for (int count = g_rand_int_range(random, 0, most_pieces); count > 0; count--)
        g_string_append(text, PIECES[g_rand_int_range(random, 0, G_N_ELEMENTS(PIECES))]);
    return g_string_free(text, FALSE);
}

/* With `random` NULL, each text is a plain word. */
static void fill(char **field, GRand *random, int most_pieces)
{
    g_free(*field);
    *field = random ? hostile_text(random, most_pieces) : g_strdup("word");
}

static char *tell_with_texts(GRand *random, int most_pieces)
{
    g_autoptr(Story) story = story_new("ppo", "pfp", BUILD_ERROR);
    Failure *failure = failure_of(story->build.cells, 1);
    Change *change = add_change(story, METRIC_SPILLS, "", TRUE);
    selector_add(change->where, "v", "x");
    g_autofree char *value = NULL, *name = NULL;
    char **fields[] = {&add_benchmark(story, BENCHMARK_FAILED)->message,
                       &failure->text,
                       &failure->hint,
                       &failure->file,
                       &failure->test,
                       &change->example,
                       &change->source,
                       &change->summary,
                       &story->build.reason,
                       &failure_of(story->base, 2)->text,
                       &value,
                       &name};
    for (gsize i = 0; i < G_N_ELEMENTS(fields); i++)
        fill(fields[i], random, most_pieces);
    for (guint i = 0; i < story->base->len; i++) {
        axes_set(((Cell *)story->base->pdata[i])->axes, "v", value);
        axes_set(((Cell *)story->build.cells->pdata[i])->axes, "v", value);
    }
    story->report.name = name;
    return tell(story);
}

static void replace(char **text, const char *pattern, const char *replacement)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE, 0, NULL);
    char *replaced = g_regex_replace(regex, *text, -1, 0, replacement, 0, NULL);
    g_free(*text);
    *text = replaced;
}

#define WORDS "( ?\\(?([A-Za-z]++|\\d++(\\.\\d++)?)\\)?[,.;:]?)*"

/* What is left when each well-formed block, span, link to a file and run of plain words is blanked out. */
static char *skeleton_of(const char *markdown)
{
    char *text = g_strdup(markdown);
    replace(&text, "^```text\\n(?![/>~])[^`\\n]*\\n```$", "BLOCK");
    replace(&text, "(?<![`\\n])`[^`|\\n]*[^`|\\n\\\\]`(?!`)", "CODE");
    replace(&text, "\\[CODE\\]\\(https://git\\.invalid/a/b/blob/C/[\\w%/.~-]*(#L\\d+)?\\)", "CODE");
    replace(&text, "^Hint: " WORDS "$", "HINT");
    replace(&text, "^### ⚠️ " WORDS ": no verdict", "HEADLINE");
    return text;
}

TEST(text_from_a_repository_never_changes_the_structure)
{
    g_autofree char *plain = tell_with_texts(NULL, 0), *expected = skeleton_of(plain);
    assert_null(strstr(expected, "word"));
    for (guint32 seed = 0; seed < 400; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autofree char *text = tell_with_texts(random, seed % 20 ? 8 : 400);
        assert_true(g_utf8_validate(text, -1, NULL));
        assert_false(g_regex_match_simple("^/|[\\r\\x{2028}\\x{202e}]", text, G_REGEX_MULTILINE, 0));
        g_autofree char *skeleton = skeleton_of(text);
        if (!g_str_equal(skeleton, expected) || strstr(skeleton, "deadbeef"))
            fail_msg("seed %u gives\n%s\nand plain words give\n%s", seed, skeleton, expected);
    }
}

TEST(a_word_that_a_forge_could_link_is_code)
{
    g_autoptr(GString) out = g_string_new(NULL);
    markdown_append_prose(out, "It's 12.9 (sm_80), deadbeef GH-1 www.a.test. `a``b` @all 1234567");
    assert_string_equal(out->str,
                        "It's 12.9 `(sm_80)`, `deadbeef` `GH-1` `www.a.test`. `'a''b'` `@all` `1234567`");
}

TEST(the_longest_texts_fit_the_smallest_forge)
{
    g_autoptr(GString) wide = g_string_new(NULL), passing = g_string_new(NULL), failing = g_string_new(NULL);
    for (int i = 0; i < 300; i++) {
        g_string_append(wide, "🚀🚀 _ ");
        g_string_append_c(passing, i % 3 == 0 ? 'p' : i % 3 == 1 ? 'e' : 'f');
        g_string_append_c(failing, 'f');
    }
    g_autoptr(Story) story = story_new(passing->str, failing->str, BUILD_FAILED);
    for (guint i = 0; i < story->build.cells->len; i++) {
        Failure *failure = failure_of(story->build.cells, i);
        g_autofree char *signature = g_strdup_printf("%u", i % 60);
        set_text(&failure->signature, signature);
        char **fields[] = {&failure->text, &failure->hint, &failure->file, &failure->test};
        for (gsize field = 0; field < G_N_ELEMENTS(fields); field++)
            set_text(fields[field], wide->str);
        g_autofree char *kernel = g_strdup_printf("%u%s", i, wide->str);
        add_change(story, METRIC_SPILLS, kernel, TRUE);
    }
    g_autofree char *text = tell(story);
    assert_in_range(strlen(text), BUILD_REPORT_MAX_BYTES / 4, BUILD_REPORT_MAX_BYTES);
    assert_in_order(text, (const char *[]){"more causes.", "more changes.", "</details>", NULL});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_the_change_broke_comes_first_and_what_was_broken_last),
        cmocka_unit_test(slowdowns_come_before_kernels_and_are_fixed_only_once_measured),
        cmocka_unit_test(what_was_not_checked_again_is_not_called_fixed),
        cmocka_unit_test(commits_of_the_base_with_no_result_are_counted),
        cmocka_unit_test(other_code_with_the_same_figures_is_no_finding),
        cmocka_unit_test(a_failure_is_blamed_on_the_change_only_if_the_base_passed_there),
        cmocka_unit_test(strangers_are_told_no_secret_and_no_more_than_they_may_see),
        cmocka_unit_test(only_a_file_of_the_repository_is_linked),
        cmocka_unit_test(text_from_a_repository_never_changes_the_structure),
        cmocka_unit_test(a_word_that_a_forge_could_link_is_code),
        cmocka_unit_test(the_longest_texts_fit_the_smallest_forge),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
