/* The XML report of Catch2, versions 2 and 3. Its other reporters leave benchmarks out. */
#include "runners/report/benchmark_formats.h"
#include "runners/report/benchmark_report.h"
#include "runners/report/xml_report.h"

#include <math.h>

#define SECONDS_PER_NANOSECOND 1e-9

typedef struct {
    GPtrArray *figures;
    GString *path; /* the names of the open test case, sections and benchmark, each after a slash */
    gsize path_lengths[XML_REPORT_MAX_DEPTH + 1]; /* before each open element */
    int benchmark_depth;                          /* of the open benchmark, or 0 */
    double seconds;
    char *failure;
} Catch2Reader;

static const char *on_start(gpointer context, int depth, const char *element, const char **attributes)
{
    static const char *const ROOTS[] = {"Catch2TestRun", "Catch", NULL};
    static const char *const NAMED[] = {"TestCase", "Section", "BenchmarkResults", NULL};
    Catch2Reader *reader = context;
    reader->path_lengths[depth] = reader->path->len;
    if (depth == 1 && !g_strv_contains(ROOTS, element))
        return BENCHMARK_REPORT_UNKNOWN;
    if (reader->benchmark_depth) {
        if (g_str_equal(element, "mean"))
            reader->seconds =
                g_ascii_strtod(xml_attribute(attributes, "value"), NULL) * SECONDS_PER_NANOSECOND;
        else if (g_str_equal(element, "failed") && !reader->failure)
            reader->failure = g_strdup(xml_attribute(attributes, "message"));
        return NULL;
    }
    if (g_strv_contains(NAMED, element))
        g_string_append_printf(reader->path, "/%s", xml_attribute(attributes, "name"));
    if (!g_str_equal(element, "BenchmarkResults"))
        return NULL;
    reader->benchmark_depth = depth;
    reader->seconds = NAN;
    return reader->path->len > BENCHMARK_MAX_NAME_BYTES ? BENCHMARK_NAME_TOO_LONG : NULL;
}

static void on_end(gpointer context, int depth)
{
    Catch2Reader *reader = context;
    if (depth == reader->benchmark_depth) {
        if (reader->figures->len <= BENCHMARKS_MAX)
            benchmark_figures_add(reader->figures, reader->path->str + 1, reader->seconds, reader->failure);
        g_clear_pointer(&reader->failure, g_free);
        reader->benchmark_depth = 0;
    }
    g_string_truncate(reader->path, reader->path_lengths[depth]);
}

gboolean benchmark_catch2_parse(const char *name, const char *text, gsize length, GPtrArray *figures,
                                GError **error)
{
    g_autoptr(GString) path = g_string_new(NULL);
    Catch2Reader reader = {.figures = figures, .path = path};
    gboolean parsed =
        xml_report_parse(name, text, length, &(XmlHandlers){on_start, on_end, NULL}, &reader, error);
    g_free(reader.failure);
    return parsed;
}
