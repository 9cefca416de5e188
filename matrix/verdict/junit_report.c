#include "matrix/verdict/junit_report.h"

#include "matrix/model/each.h"

typedef enum {
    CASE_PASSED,
    CASE_FAILURE,
    CASE_ERROR,
    CASE_SKIPPED,
    CASE_RESULT_COUNT
} CaseResult;

static const char *const ELEMENTS[] = {NULL, "failure", "error", "skipped"};

typedef struct {
    const char *name;
    CaseResult result;
    gint64 duration_ms;
    const char *type, *message, *details; /* each may be NULL */
} Case;

/* A <testsuite>, or the <testsuites> around them. */
typedef struct {
    GString *content;
    int counts[CASE_RESULT_COUNT];
} Group;

/* XML 1.0 has no way to write most control characters. */
static void append_escaped(GString *out, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (character < 0x80 && strchr("&<>\"\n\t", (int)character))
            g_string_append_printf(out, "&#%u;", character);
        else
            g_string_append_unichar(out, character < ' ' || (character | 1) == 0xFFFF ? 0xFFFD : character);
    }
}

static void append_attribute(GString *out, const char *name, const char *value)
{
    if (!value)
        return;
    g_string_append_printf(out, " %s=\"", name);
    append_escaped(out, value);
    g_string_append_c(out, '"');
}

static void add_case(Group *suite, const char *suite_name, const Case *test_case)
{
    GString *out = suite->content;
    suite->counts[test_case->result]++;
    g_string_append(out, "<testcase");
    append_attribute(out, "classname", suite_name);
    append_attribute(out, "name", test_case->name);
    g_string_append_printf(out, " time=\"%" G_GINT64_FORMAT ".%03d\">", test_case->duration_ms / 1000,
                           (int)(test_case->duration_ms % 1000));
    const char *element = ELEMENTS[test_case->result];
    if (element) {
        g_string_append_printf(out, "<%s", element);
        append_attribute(out, "type", test_case->type);
        append_attribute(out, "message", test_case->message);
        g_string_append_c(out, '>');
        append_escaped(out, test_case->details ?: test_case->message ?: "");
        g_string_append_printf(out, "</%s>", element);
    }
    g_string_append(out, "</testcase>\n");
}

/* Frees the group's content. */
static void append_group(GString *out, const char *element, const char *name, Group *group)
{
    const int *counts = group->counts;
    g_string_append_printf(out, "<%s", element);
    append_attribute(out, "name", name);
    g_string_append_printf(
        out, " tests=\"%d\" failures=\"%d\" errors=\"%d\" skipped=\"%d\">\n%s</%s>\n",
        counts[CASE_PASSED] + counts[CASE_FAILURE] + counts[CASE_ERROR] + counts[CASE_SKIPPED],
        counts[CASE_FAILURE], counts[CASE_ERROR], counts[CASE_SKIPPED], group->content->str, element);
    g_string_free(group->content, TRUE);
}

static void add_suite(Group *all, const char *name, Group *suite)
{
    for (int result = 0; result < CASE_RESULT_COUNT; result++)
        all->counts[result] += suite->counts[result];
    append_group(all->content, "testsuite", name, suite);
}

static CaseResult result_of_cell(const Cell *cell)
{
    CellState state = cell->outcome.state;
    if (state == CELL_PASSED)
        return CASE_PASSED;
    if (cell->allow_failure || state == CELL_UNSUPPORTED)
        return CASE_SKIPPED;
    return state == CELL_FAILED ? CASE_FAILURE : CASE_ERROR;
}

static void add_tests(Group *suite, const char *label, const Cell *cell)
{
    EACH (const TestResult, test, cell->outcome.tests) {
        const TestTry *last = test_result_last_try(test);
        gboolean fails_build = last->state == TEST_FAILED && result_of_cell(cell) == CASE_FAILURE;
        g_autofree char *name = g_str_equal(test->step, test->name)
                                    ? g_strdup(test->name)
                                    : g_strconcat(test->step, ": ", test->name, NULL);
        add_case(suite, label,
                 &(Case){.name = name,
                         .result = last->state == TEST_PASSED ? CASE_PASSED
                                   : fails_build              ? CASE_FAILURE
                                                              : CASE_SKIPPED,
                         .duration_ms = last->duration_ms,
                         .message = last->message});
    }
}

static void add_cell(Group *all, const Cell *cell)
{
    Group suite = {g_string_new(NULL), {0}};
    g_autofree char *label = axes_label(cell->axes);
    const Failure *cause = cell->outcome.state == CELL_FAILED ? outcome_root_cause(&cell->outcome) : NULL;
    g_autofree char *details =
        cause && cause->hint ? g_strconcat(cause->text, "\n", cause->hint, NULL) : NULL;
    const Step *build = outcome_find_step(&cell->outcome, STEP_BUILD);
    add_case(&suite, label,
             &(Case){"cell", result_of_cell(cell), build ? build->duration_ms : 0,
                     cause && !cell->allow_failure ? CATEGORY_NAMES[cause->category] : NULL,
                     cause ? cause->text : cell->outcome.reason, details});
    add_tests(&suite, label, cell);
    add_suite(all, label, &suite);
}

char *junit_report_write(const Build *build)
{
    Group all = {g_string_new(NULL), {0}};
    EACH (const Cell, cell, build->cells)
        add_cell(&all, cell);
    /* For example, the recipe is wrong, or GPU tests that are required reached no card. */
    if (build->state != BUILD_PASSED && all.counts[CASE_FAILURE] + all.counts[CASE_ERROR] == 0) {
        Group suite = {g_string_new(NULL), {0}};
        add_case(&suite, "heddle",
                 &(Case){"build", build->state == BUILD_FAILED ? CASE_FAILURE : CASE_ERROR,
                         .message = build->reason});
        add_suite(&all, "heddle", &suite);
    }
    GString *out = g_string_new("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
    append_group(out, "testsuites", "heddle", &all);
    return g_string_free(out, FALSE);
}
