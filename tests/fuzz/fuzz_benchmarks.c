/* A benchmark's report gives figures with distinct names, each with a time or a failure, whose texts are
 * UTF-8 and hold no secret; or an error that names it. */
#include "tests/fuzz/fuzz.h"

#include "matrix/model/each.h"
#include "runners/report/benchmark_report.h"

#include <math.h>

#define SECRET "open-sesame"

static void check_text(const char *text)
{
    g_assert(*text && g_utf8_validate(text, -1, NULL) && !strstr(text, SECRET));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GPtrArray) figures = benchmark_figures_new();
    g_autoptr(GError) error = NULL;
    for (int report = 0; report < 2 && !error; report++)
        benchmark_report_parse("report", (const char *)data, size, (char *[]){"TOKEN=" SECRET, NULL}, figures,
                               &error);
    if (error) {
        g_assert(g_str_has_prefix(error->message, "report:") && figures->len == 0);
        check_text(error->message);
    }
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (const BenchmarkFigure, figure, figures) {
        check_text(figure->name);
        g_assert(g_hash_table_add(names, figure->name));
        if (figure->failure)
            check_text(figure->failure);
        else
            g_assert(figure->seconds > 0 && isfinite(figure->seconds));
    }
    return 0;
}
