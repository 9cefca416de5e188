#include "runners/report/benchmark_report.h"

#include "matrix/model/each.h"
#include "matrix/model/error.h"
#include "matrix/model/secret_mask.h"
#include "runners/report/benchmark_formats.h"

#define MAX_TEXT_CHARACTERS 500
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define LEAST_SECONDS 1e-15
#define MOST_SECONDS 1e9

/* Masks before cutting, because a partly cut secret would no longer be recognised. */
static char *shorten(GStrv secrets, const char *text)
{
    g_autofree char *masked = g_strdup(text);
    secret_mask_text(secrets, &masked);
    return g_utf8_substring(masked, 0, MIN(g_utf8_strlen(masked, -1), MAX_TEXT_CHARACTERS));
}

static char *find_failure(const BenchmarkFigure *figure, GStrv secrets)
{
    if (figure->failure)
        return shorten(secrets, *figure->failure ? figure->failure : "the report gives no reason");
    if (figure->seconds >= LEAST_SECONDS && figure->seconds <= MOST_SECONDS)
        return NULL;
    return g_strdup(figure->seconds == 0 ? "its time is 0" : "its time is not a positive number");
}

/* The second benchmark of a name is "name #2". `uses` counts the names so far. */
static char *number_name(GHashTable *uses, const char *wanted)
{
    char *name = g_strdup(wanted);
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(uses, wanted));
    while (g_hash_table_contains(uses, name)) {
        g_free(name);
        name = g_strdup_printf("%s #%u", wanted, ++number);
    }
    g_hash_table_insert(uses, g_strdup(wanted), GUINT_TO_POINTER(number));
    g_hash_table_insert(uses, g_strdup(name), GUINT_TO_POINTER(1));
    return name;
}

static void add_figures(const char *report, const GPtrArray *read, GStrv secrets, GPtrArray *figures)
{
    g_autoptr(GHashTable) earlier = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) uses = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    EACH (const BenchmarkFigure, figure, figures) {
        g_hash_table_add(earlier, figure->name);
        g_hash_table_insert(uses, g_strdup(figure->name), GUINT_TO_POINTER(1));
    }
    g_autofree char *valid = g_utf8_make_valid(report, -1), *prefix = shorten(secrets, valid);
    EACH (const BenchmarkFigure, figure, read) {
        g_autofree char *own = shorten(secrets, *figure->name ? figure->name : "unnamed");
        g_autofree char *prefixed =
            g_hash_table_contains(earlier, own) ? g_strconcat(prefix, ": ", own, NULL) : NULL;
        g_autofree char *name = number_name(uses, prefixed ? prefixed : own);
        g_autofree char *failure = find_failure(figure, secrets);
        benchmark_figures_add(figures, name, figure->seconds, failure);
    }
}

static gboolean parse_any_format(const char *name, const char *text, gsize length, GPtrArray *read,
                                 GError **error)
{
    gsize mark = strlen(BYTE_ORDER_MARK);
    gsize skipped = length >= mark && memcmp(text, BYTE_ORDER_MARK, mark) == 0 ? mark : 0, first = skipped;
    while (first < length && g_ascii_isspace(text[first]))
        first++;
    if (first == length)
        return heddle_fail(error, HEDDLE_ERROR_RECIPE,
                           "%s: the report is empty; no benchmark ran, or the program crashed", name);
    if (text[first] == '{')
        return benchmark_json_parse(name, text + skipped, length - skipped, read, error);
    if (text[first] == '<')
        return benchmark_catch2_parse(name, text, length, read, error);
    return heddle_fail(error, HEDDLE_ERROR_RECIPE, "%s: " BENCHMARK_REPORT_UNKNOWN, name);
}

gboolean benchmark_report_parse(const char *name, const char *text, gsize length, GStrv secrets,
                                GPtrArray *figures, GError **error)
{
    g_autoptr(GPtrArray) read = benchmark_figures_new();
    if (!parse_any_format(name, text, length, read, error))
        return FALSE;
    if (figures->len + read->len > BENCHMARKS_MAX)
        return heddle_fail(error, HEDDLE_ERROR_TOO_LARGE,
                           "%s: the reports pass the limit of %d benchmarks; run fewer", name,
                           BENCHMARKS_MAX);
    add_figures(name, read, secrets, figures);
    return TRUE;
}
