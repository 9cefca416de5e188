/* A recipe's benchmark step. */
#include "matrix/recipe/sections.h"

#include "matrix/model/benchmark.h"

#define MIN_THRESHOLD_PERCENT 0.1
#define MAX_THRESHOLD_PERCENT 1000

static gboolean read_threshold(const YamlNode *node, gpointer target, GError **error)
{
    g_autofree char *text = NULL;
    if (!read_text(node, &text, error))
        return FALSE;
    /* Without the sign, 0.5 could mean half a percent or a half. */
    if (!g_regex_match_simple("^[0-9]*\\.?[0-9]+ ?%\\z", text, 0, 0))
        return node_fail(node, error, "\"%s\" is not a percentage; write one like 3%%", text);
    double percent = g_ascii_strtod(text, NULL);
    if (percent < MIN_THRESHOLD_PERCENT || percent > MAX_THRESHOLD_PERCENT)
        return node_fail(node, error, "a threshold of %s is out of range; use %g%% to %d%%", text,
                         MIN_THRESHOLD_PERCENT, MAX_THRESHOLD_PERCENT);
    *(double *)target = percent / 100;
    return TRUE;
}

static gboolean read_processes(const YamlNode *node, gpointer target, GError **error)
{
    if (!read_integer(node, BENCHMARK_MIN_ROUND_PAIRS, BENCHMARK_MAX_ROUND_PAIRS, target, error))
        return FALSE;
    return *(int *)target % 2 == 0 ||
           node_fail(node, error, "each side must go first equally often; use an even number");
}

gboolean read_benchmark(const YamlNode *node, gpointer target, GError **error)
{
    static const Field FIELDS[] = {
        FIELD("run", read_script, BenchmarkStep, step.run),
        FIELD("reports", read_checkout_paths, BenchmarkStep, step.reports),
        FIELD("inputs", read_inputs, BenchmarkStep, step.inputs),
        FIELD("threshold", read_threshold, BenchmarkStep, threshold),
        FIELD("processes", read_processes, BenchmarkStep, processes),
        FIELD("gpus", read_gpus, BenchmarkStep, step.gpus),
        FIELD("model", read_text, BenchmarkStep, step.model),
        FIELD("memory", read_size, BenchmarkStep, step.memory),
        MISPLACED("retries", "a benchmark runs several times anyway; `processes` says how often"),
        MISPLACED("require", "a cell that gets no card skips its benchmark; gpu_test can require a card"),
        MISPLACED("secrets", "a benchmark has no network, and gets no secrets; download its data in fetch"),
        {0},
    };
    BenchmarkStep *benchmark = target;
    if (node->kind == NODE_TEXT && g_ascii_strcasecmp(node->text, "false") == 0)
        return node_fail(node, error,
                         "only an override or a tier can have `benchmark: false`; here, remove the key");
    benchmark->threshold = BENCHMARK_DEFAULT_THRESHOLD;
    benchmark->processes = BENCHMARK_MIN_ROUND_PAIRS;
    return read_step(node, FIELDS, benchmark, &benchmark->step.run, error);
}

static gboolean lists_are_equal(GStrv first, GStrv second)
{
    return first && second ? g_strv_equal((const char *const *)first, (const char *const *)second)
                           : first == second;
}

gboolean recipe_runs_same_benchmark(const Recipe *own, const Recipe *other)
{
    g_auto(GStrv) env = recipe_env(own), other_env = recipe_env(other);
    return g_strcmp0(own->benchmark.step.run, other->benchmark.step.run) == 0 &&
           lists_are_equal(own->benchmark.step.inputs, other->benchmark.step.inputs) &&
           lists_are_equal(env, other_env);
}
