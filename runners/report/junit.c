#include "runners/report/junit.h"

#include "matrix/model/secret_mask.h"
#include "runners/report/xml_report.h"

#define MAX_NAME_CHARACTERS 500
#define MAX_MESSAGE_CHARACTERS 500
#define MAX_DETAIL_CHARACTERS (32L * 1024)
#define MAX_SECONDS 1e9
/* Catch2 skips a case that failed as expected with this message, and then lists the failures. */
#define CATCH2_MAY_FAIL "TEST_CASE tagged with !mayfail"

typedef struct {
    GStrv secrets;
    GPtrArray *cases;
    gboolean is_doctest;
    JunitCase *open; /* or NULL */
    int open_depth;
    gboolean may_fail; /* the open case */
    GString *detail;
} JunitReader;

static void junit_case_free(JunitCase *test)
{
    g_free(test->name);
    g_free(test->message);
    g_free(test->detail);
    g_free(test->doctest_file);
    g_free(test);
}

void junit_case_expect_failure(JunitCase *test)
{
    test->state = TEST_SKIPPED;
    test->expected_failure = TRUE;
}

GPtrArray *junit_cases_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)junit_case_free);
}

/* Masks before cutting, because a partly cut secret would no longer be recognised. */
static char *shorten(const JunitReader *reader, const char *text, glong characters)
{
    g_autofree char *masked = g_strdup(text);
    secret_mask_text(reader->secrets, &masked);
    return g_utf8_substring(masked, 0, MIN(g_utf8_strlen(masked, -1), characters));
}

static gboolean is_one_of(const char *word, const char *const *words)
{
    return g_strv_contains(words, word);
}
#define IS_ONE_OF(word, ...) is_one_of(word, (const char *const[]){__VA_ARGS__, NULL})

static void open_case(JunitReader *reader, int depth, const char **attributes)
{
    const char *name = xml_attribute(attributes, "name"), *class = xml_attribute(attributes, "classname");
    const char *status = xml_attribute(attributes, "status");
    g_autofree char *full = *class && !g_str_equal(class, name) ? g_strconcat(class, ".", name, NULL) : NULL;
    double seconds = g_ascii_strtod(xml_attribute(attributes, "time"), NULL);

    JunitCase *test = reader->open = g_new(JunitCase, 1);
    *test =
        (JunitCase){.name = shorten(reader, full ? full : name, MAX_NAME_CHARACTERS),
                    .duration_ms = seconds > 0 && seconds < MAX_SECONDS ? (gint64)(seconds * 1000 + 0.5) : 0};
    test->is_program = *name && g_str_equal(class, name);
    test->doctest_file = reader->is_doctest ? shorten(reader, class, MAX_NAME_CHARACTERS) : NULL;
    if (IS_ONE_OF(status, "fail", "failed"))
        test->state = TEST_FAILED;
    else if (IS_ONE_OF(status, "notrun", "disabled", "skipped") ||
             g_str_equal(xml_attribute(attributes, "result"), "skipped"))
        test->state = TEST_SKIPPED;
    reader->open_depth = depth;
    reader->may_fail = FALSE;
    g_string_truncate(reader->detail, 0);
    g_ptr_array_add(reader->cases, test);
}

static void on_text(gpointer context, int depth, const char *text, int length)
{
    JunitReader *reader = context;
    if (reader->open && depth > reader->open_depth)
        g_string_append_len(reader->detail, text, length);
}

static void read_verdict(JunitReader *reader, const char *element, const char **attributes)
{
    JunitCase *test = reader->open;
    if (IS_ONE_OF(element, "flakyFailure", "flakyError", "rerunFailure", "rerunError")) {
        test->earlier_failures++;
        return;
    }
    gboolean is_skipped = g_str_equal(element, "skipped");
    if (is_skipped && g_str_equal(xml_attribute(attributes, "message"), CATCH2_MAY_FAIL))
        reader->may_fail = TRUE;
    if (reader->may_fail || (is_skipped && test->state != TEST_FAILED &&
                             g_str_equal(xml_attribute(attributes, "type"), "pytest.xfail")))
        junit_case_expect_failure(test);
    else if (IS_ONE_OF(element, "failure", "error"))
        test->state = TEST_FAILED;
    else if (is_skipped && test->state != TEST_FAILED)
        test->state = TEST_SKIPPED;
    else
        return;
    if (!test->message && *xml_attribute(attributes, "message"))
        test->message = shorten(reader, xml_attribute(attributes, "message"), MAX_MESSAGE_CHARACTERS);
}

static const char *on_start(gpointer context, int depth, const char *element, const char **attributes)
{
    JunitReader *reader = context;
    if (depth == 1 && !IS_ONE_OF(element, "testsuites", "testsuite"))
        return "this is not JUnit XML, which starts with <testsuites> or <testsuite>";
    if (reader->open)
        read_verdict(reader, element, attributes);
    else if (g_str_equal(element, "testcase") && reader->cases->len >= JUNIT_MAX_TESTS)
        return "the reports pass the limit of " G_STRINGIFY(JUNIT_MAX_TESTS) " tests";
    else if (g_str_equal(element, "testcase"))
        open_case(reader, depth, attributes);
    else if (g_str_equal(element, "testsuite"))
        reader->is_doctest = *xml_attribute(attributes, "doctest_version") != '\0';
    return NULL;
}

static void on_end(gpointer context, int depth)
{
    JunitReader *reader = context;
    on_text(reader, depth, "\n", 1);
    if (reader->open && depth == reader->open_depth) {
        if (reader->open->state == TEST_FAILED)
            reader->open->detail = shorten(reader, reader->detail->str, MAX_DETAIL_CHARACTERS);
        reader->open = NULL;
    }
}

gboolean junit_parse(const char *name, const char *text, gsize length, GStrv secrets, GPtrArray *cases,
                     GError **error)
{
    g_autoptr(GString) detail = g_string_new(NULL);
    JunitReader reader = {.secrets = secrets, .cases = cases, .detail = detail};
    return xml_report_parse(name, text, length, &(XmlHandlers){on_start, on_end, on_text}, &reader, error);
}
