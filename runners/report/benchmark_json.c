/* The reports of Google Benchmark, nvbench and pytest-benchmark. */
#include "matrix/model/each.h"
#include "matrix/model/error.h"
#include "matrix/verdict/trimmed_mean.h"
#include "runners/report/benchmark_formats.h"
#include "runners/report/benchmark_report.h"
#include "runners/report/lenient_json.h"

#include <math.h>

/* nvbench skips a state that throws, with a reason that starts like this. */
#define NVBENCH_ERROR "Unexpected error: "

/* Reads the report's `benchmarks`. Returns what is wrong with them, or NULL. */
typedef const char *FormatReader(const json_t *benchmarks, GPtrArray *figures);

static double number_in(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

/* The rows of one of Google's benchmarks. The texts are borrowed. */
typedef struct {
    const char *name, *failure;
    GArray *repetitions; /* doubles */
    double aggregate;    /* the median, else the mean */
    gboolean has_median;
} GoogleRows;

static void google_rows_free(GoogleRows *rows)
{
    g_array_unref(rows->repetitions);
    g_free(rows);
}

/* 0 for an unknown unit. */
static double google_unit_seconds(const json_t *row)
{
    static const char *const UNITS[] = {"ns", "us", "ms", "s", NULL};
    static const double SECONDS[] = {0, 1e-9, 1e-6, 1e-3, 1};
    return SECONDS[decode_name(UNITS, peek_text(row, "time_unit"), -1) + 1];
}

/* Two benchmarks may have one name, and the rows of several may be interleaved. */
static GoogleRows *find_google_rows(GHashTable *by_key, GPtrArray *all, const json_t *row)
{
    const char *name = peek_text(row, "run_name") ?: peek_text(row, "name") ?: "";
    g_autofree char *key = g_strdup_printf("%g %g %s", number_in(row, "family_index"),
                                           number_in(row, "per_family_instance_index"), name);
    GoogleRows *rows = g_hash_table_lookup(by_key, key);
    if (rows)
        return rows;
    rows = g_new(GoogleRows, 1);
    *rows = (GoogleRows){name, NULL, g_array_new(FALSE, FALSE, sizeof(double)), NAN, FALSE};
    g_ptr_array_add(all, rows);
    g_hash_table_insert(by_key, g_steal_pointer(&key), rows);
    return rows;
}

/* Returns FALSE if the row's unit is unknown. */
static gboolean add_google_row(GoogleRows *rows, const json_t *row, const char *aggregate)
{
    if (decode_boolean(row, "error_occurred")) {
        rows->failure = peek_text(row, "error_message") ?: "";
        return TRUE;
    }
    double unit = google_unit_seconds(row), seconds = unit * number_in(row, "real_time");
    if (!aggregate && !isnan(seconds))
        g_array_append_val(rows->repetitions, seconds);
    if (aggregate && !rows->has_median) {
        rows->aggregate = seconds;
        rows->has_median = g_str_equal(aggregate, "median");
    }
    return unit > 0;
}

static const char *read_google(const json_t *benchmarks, GPtrArray *figures)
{
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func((GDestroyNotify)google_rows_free);
    size_t i;
    const json_t *row;
    json_array_foreach (benchmarks, i, row) {
        const char *aggregate = peek_text(row, "aggregate_name");
        if (decode_boolean(row, "skipped") || all->len > BENCHMARKS_MAX ||
            (aggregate && !g_str_equal(aggregate, "median") && !g_str_equal(aggregate, "mean")))
            continue;
        if (!add_google_row(find_google_rows(by_key, all, row), row, aggregate))
            return "a benchmark's time_unit is none of ns, us, ms and s";
    }
    EACH (const GoogleRows, rows, all) {
        int count = (int)rows->repetitions->len;
        benchmark_figures_add(figures, rows->name,
                              count ? median_of((double *)rows->repetitions->data, count) : rows->aggregate,
                              rows->failure);
    }
    return NULL;
}

static const json_t *find_item(const json_t *list, const char *key, const char *value)
{
    size_t i;
    const json_t *item;
    json_array_foreach (list, i, item)
        if (g_strcmp0(peek_text(item, key), value) == 0)
            return item;
    return NULL;
}

/* Only new releases give medians, and the base may use an old one. */
static double nvbench_seconds(const json_t *state)
{
    static const char *const TAGS[] = {"nv/cold/time/gpu/mean", "nv/batch/time/gpu/mean",
                                       "nv/cpu_only/time/cpu/mean"};
    for (gsize i = 0; i < G_N_ELEMENTS(TAGS); i++) {
        const json_t *summary = find_item(json_object_get(state, "summaries"), "tag", TAGS[i]);
        const char *value = peek_text(find_item(json_object_get(summary, "data"), "name", "value"), "value");
        if (value)
            return g_ascii_strtod(value, NULL);
    }
    return NAN;
}

static void add_nvbench_state(const char *benchmark, const json_t *state, GPtrArray *figures)
{
    const char *reason = peek_text(state, "skip_reason") ?: "", *axes = peek_text(state, "name") ?: "";
    gboolean failed = g_str_has_prefix(reason, NVBENCH_ERROR);
    if (decode_boolean(state, "is_skipped") && !failed)
        return;
    if (g_str_has_prefix(axes, "Device="))
        axes += strcspn(axes, " ");
    g_autofree char *name = g_strconcat(benchmark, *axes && *axes != ' ' ? " " : "", axes, NULL);
    benchmark_figures_add(figures, name, nvbench_seconds(state),
                          failed ? reason + strlen(NVBENCH_ERROR) : NULL);
}

static const char *read_nvbench(const json_t *benchmarks, GPtrArray *figures)
{
    size_t i, j;
    const json_t *benchmark, *state;
    json_array_foreach (benchmarks, i, benchmark) {
        const char *name = peek_text(benchmark, "name") ?: "";
        const json_t *states = json_object_get(benchmark, "states");
        if (strlen(name) > BENCHMARK_MAX_NAME_BYTES)
            return BENCHMARK_NAME_TOO_LONG;
        if (json_is_object(states))
            return "this is nvbench's format from before its version 1.0; use a newer nvbench";
        json_array_foreach (states, j, state)
            if (figures->len <= BENCHMARKS_MAX)
                add_nvbench_state(name, state, figures);
    }
    return NULL;
}

static const char *read_pytest(const json_t *benchmarks, GPtrArray *figures)
{
    size_t i;
    const json_t *benchmark;
    json_array_foreach (benchmarks, i, benchmark)
        if (figures->len <= BENCHMARKS_MAX)
            benchmark_figures_add(figures, peek_text(benchmark, "fullname") ?: "",
                                  number_in(json_object_get(benchmark, "stats"), "median"), NULL);
    return NULL;
}

gboolean benchmark_json_parse(const char *name, const char *text, gsize length, GPtrArray *figures,
                              GError **error)
{
    static const struct {
        const char *member; /* that only this format has at its top */
        FormatReader *read;
    } FORMATS[] = {{"context", read_google}, {"devices", read_nvbench}, {"machine_info", read_pytest}};
    g_autoptr(json_t) report = lenient_json_load(name, text, length, error);
    if (!report)
        return FALSE;
    const json_t *benchmarks = json_object_get(report, "benchmarks");
    const char *problem = BENCHMARK_REPORT_UNKNOWN;
    for (gsize i = 0; json_is_array(benchmarks) && i < G_N_ELEMENTS(FORMATS); i++)
        if (json_object_get(report, FORMATS[i].member)) {
            problem = FORMATS[i].read(benchmarks, figures);
            break;
        }
    return !problem || heddle_fail(error, HEDDLE_ERROR_RECIPE, "%s: %s", name, problem);
}
