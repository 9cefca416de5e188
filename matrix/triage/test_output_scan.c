#include "matrix/triage/test_output_scan.h"

#include "matrix/triage/line_splitter.h"
#include "matrix/triage/triage.h"

/* Limits backtracking, so that a recipe's pattern cannot keep the job from checking its deadline. */
#define MATCH_LIMIT "(*LIMIT_MATCH=200000)"
#define SANITIZER_PREFIX "========= "

typedef enum {
    PATTERN_SANITIZER_BROKE,
    PATTERN_LOCATION,
    PATTERN_COUNT,
} PatternName;

static const char *const PATTERNS[] = {
    [PATTERN_SANITIZER_BROKE] =
        "^" SANITIZER_PREFIX "(?:Error: )?(?:Device not supported|Unable to find inject"
        "|Internal Sanitizer Error|Failed to initialize)",
    [PATTERN_LOCATION] = "^" SANITIZER_PREFIX " +(?:at|and \\w+ access at) (?:.* )?in (\\S+?:\\d+)",
};

struct TestOutputScan {
    LineSplitter splitter;
    GRegex *pass, *fail;
    GRegex *patterns[PATTERN_COUNT];
    RunnerOutput *runner_output;
    RunnerResults *runner_results; /* NULL until the output has ended */
    /* Source locations, by the number of the log line before the one that names them. */
    GHashTable *locations;
    /* Gets compute-sanitizer's lines, and a blank line for each other line; NULL until the first. */
    Triage *sanitizer;
    gint64 sanitizer_line; /* the number of the line that `sanitizer` has reached */
    TestOutputFacts seen;
};

static void quote(QuotedLine *first, const Line *line)
{
    if (!first->text)
        *first = line_quote(line);
}

static gboolean matches_own(TestOutputScan *scan, const GRegex *regex, const char *key, const Line *line)
{
    if (!regex || scan->seen.too_slow)
        return FALSE;
    g_autofree char *text = g_utf8_make_valid(line->text, (gssize)line->length);
    g_autoptr(GError) error = NULL;
    gboolean matched = g_regex_match_full(regex, text, -1, 0, 0, NULL, &error);
    if (error)
        scan->seen.too_slow = key;
    return matched;
}

static gboolean matches(const TestOutputScan *scan, PatternName name, const Line *line)
{
    return g_regex_match(scan->patterns[name], line->text, 0, NULL);
}

static void read_sanitizer(TestOutputScan *scan, const Line *line, const Line *previous)
{
    if (!scan->sanitizer) {
        scan->sanitizer = triage_new(NULL, NULL, line->number);
        scan->sanitizer_line = line->number;
    }
    for (; scan->sanitizer_line < line->number; scan->sanitizer_line++)
        triage_feed(scan->sanitizer, "\n", 1);
    triage_feed(scan->sanitizer, line->text, line->length);

    if (matches(scan, PATTERN_SANITIZER_BROKE, line))
        quote(&scan->seen.sanitizer_broke, line);
    g_autoptr(GMatchInfo) match = NULL;
    if (g_hash_table_size(scan->locations) < 100 * TRIAGE_MAX_FAILURES &&
        g_regex_match(scan->patterns[PATTERN_LOCATION], line->text, 0, &match))
        g_hash_table_insert(scan->locations, GSIZE_TO_POINTER(previous->number),
                            g_match_info_fetch(match, 1));
}

static void take_line(gpointer reader, const Line *line, const Line *previous)
{
    TestOutputScan *scan = reader;
    TestOutputFacts *seen = &scan->seen;
    if (seen->lacks_pass && matches_own(scan, scan->pass, "pass", line))
        seen->lacks_pass = FALSE;
    if (!seen->fail.text && matches_own(scan, scan->fail, "fail", line))
        quote(&seen->fail, line);
    if (g_str_has_prefix(line->text, SANITIZER_PREFIX))
        read_sanitizer(scan, line, previous);
    runner_output_read(scan->runner_output, line);
}

static GRegex *compile_own(const char *pattern)
{
    g_autofree char *limited = pattern ? g_strconcat(MATCH_LIMIT, pattern, NULL) : NULL;
    return pattern ? g_regex_new(limited, G_REGEX_OPTIMIZE, 0, NULL) : NULL;
}

TestOutputScan *test_output_scan_new(const char *pass, const char *fail, const TriageRules *rules,
                                     gint64 first_line)
{
    TestOutputScan *scan = g_new0(TestOutputScan, 1);
    line_splitter_init(&scan->splitter, first_line, take_line, scan);
    scan->pass = compile_own(pass);
    scan->fail = compile_own(fail);
    for (int name = 0; name < PATTERN_COUNT; name++)
        scan->patterns[name] = g_regex_new(PATTERNS[name], G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL);
    scan->locations = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    scan->runner_output = runner_output_new(rules);
    scan->seen.lacks_pass = pass != NULL;
    return scan;
}

void test_output_scan_free(TestOutputScan *scan)
{
    g_clear_pointer(&scan->pass, g_regex_unref);
    g_clear_pointer(&scan->fail, g_regex_unref);
    for (int name = 0; name < PATTERN_COUNT; name++)
        g_regex_unref(scan->patterns[name]);
    g_hash_table_unref(scan->locations);
    triage_free(scan->sanitizer);
    g_free(scan->seen.fail.text);
    runner_output_free(scan->runner_output);
    g_clear_pointer(&scan->runner_results, runner_results_free);
    g_free(scan->seen.sanitizer_broke.text);
    g_free(scan);
}

void test_output_scan_feed(TestOutputScan *scan, const char *data, gsize length)
{
    line_splitter_feed(&scan->splitter, data, length);
}

const TestOutputFacts *test_output_scan_finish(TestOutputScan *scan)
{
    if (!scan->runner_results) {
        line_splitter_finish(&scan->splitter);
        scan->seen.runners = scan->runner_results = runner_output_finish(scan->runner_output);
    }
    return &scan->seen;
}

GPtrArray *test_output_scan_take_sanitizer_failures(TestOutputScan *scan)
{
    return scan->sanitizer ? triage_finish(scan->sanitizer, FALSE) : g_ptr_array_new();
}

const char *test_output_scan_find_location(const TestOutputScan *scan, gint64 line)
{
    return g_hash_table_lookup(scan->locations, GSIZE_TO_POINTER(line));
}
