#include "matrix/history/benchmark_base_rules.h"

#include "matrix/model/each.h"

#include <math.h>

#define NO_ANCESTOR (-1)
/* How many runs keep to a base that was lost to a time limit or to a fault of ours. */
#define TRIES_OF_LOST_BASE 2
/* How many keep to the last base at which a benchmark worked, since its repair may be slower. There is a
 * limit because a benchmark that is newer than the base gets no verdict. */
#define TRIES_OF_BROKEN_BENCHMARK 10
/* How many keep to a base against which noise may have hidden a slowdown. */
#define TRIES_OF_UNCLEAR_RESULT 3

gboolean past_run_broke_some(const BenchmarkRun *of_failed_step)
{
    if (of_failed_step)
        EACH (const BenchmarkResult, result, of_failed_step->results)
            if ((result->verdict == BENCHMARK_FAILED || result->verdict == BENCHMARK_GONE) &&
                !isnan(result->base))
                return TRUE;
    return FALSE;
}

gboolean past_run_may_be_slower(const BenchmarkRun *run)
{
    if (run)
        EACH (const BenchmarkResult, result, run->results)
            if (result->verdict == BENCHMARK_UNCLEAR && result->change.estimate >= run->threshold)
                return TRUE;
    return FALSE;
}

void past_run_free(PastRun *run)
{
    g_free(run->commit);
    g_free(run->base_commit);
    g_free(run);
}

/* How many commits back it is. One that a merge brought in counts as older than all others. */
static int depth_of(const BaseFacts *facts, GPtrArray *line, const char *commit)
{
    guint depth;
    if (g_ptr_array_find_with_equal_func(line, commit, g_str_equal, &depth))
        return (int)depth;
    return commit_graph_descends(facts->graph, facts->commit, commit) ? G_MAXINT : NO_ANCESTOR;
}

static int count_tries(const GPtrArray *runs, const PastRun *run)
{
    int tries = 0;
    EACH (const PastRun, other, runs)
        tries += other->state == run->state && g_strcmp0(other->base_commit, run->base_commit) == 0;
    return tries;
}

/* Whether the commits up to the run's need no other measurement, or can get none. */
static gboolean is_settled(const GPtrArray *runs, const PastRun *run)
{
    if (run->state == BENCHMARK_RUN_NO_BASE && run->base_commit)
        return count_tries(runs, run) >= TRIES_OF_LOST_BASE;
    if (run->state == BENCHMARK_RUN_COMPARED && run->broke_some)
        return count_tries(runs, run) >= TRIES_OF_BROKEN_BENCHMARK;
    if (run->state == BENCHMARK_RUN_COMPARED && run->may_be_slower)
        return count_tries(runs, run) >= TRIES_OF_UNCLEAR_RESULT;
    return run->state != BENCHMARK_RUN_DISTURBED && run->state != BENCHMARK_RUN_FAILED;
}

/* The settled run of the nearest earlier commit. Failing that, the nearest run with a base. */
static const PastRun *find_last_run(const GPtrArray *runs, const GPtrArray *line)
{
    const PastRun *unsettled = NULL;
    for (guint depth = 1; depth < line->len; depth++)
        EACH (const PastRun, run, runs) {
            if (!g_str_equal(run->commit, line->pdata[depth]))
                continue;
            if (is_settled(runs, run))
                return run;
            if (!unsettled && run->base_commit)
                unsettled = run;
        }
    return unsettled;
}

/* The base of a cell that has no history. */
static const char *find_start(const BaseFacts *facts, const GPtrArray *line)
{
    if (facts->merge_base && !g_str_equal(facts->merge_base, facts->commit))
        return facts->merge_base;
    return line->len > 1 ? line->pdata[1] : NULL;
}

const char *benchmark_base_from(const BaseFacts *facts, gboolean *certain)
{
    g_autoptr(GPtrArray) measured = g_ptr_array_new();
    EACH (const PastRun, run, facts->runs)
        g_ptr_array_add(measured, run->commit);
    g_autoptr(GPtrArray) line = commit_graph_chain(facts->graph, facts->commit, measured);
    const PastRun *last = find_last_run(facts->runs, line);
    int last_base = last && last->base_commit ? depth_of(facts, line, last->base_commit) : 0;
    *certain = last ? is_settled(facts->runs, last) && last_base != NO_ANCESTOR : facts->runs->len == 0;

    const char *base = !last                           ? find_start(facts, line)
                       : is_settled(facts->runs, last) ? last->commit
                                                       : last->base_commit;
    int oldest = last ? depth_of(facts, line, base) : 0;
    /* A run against an older base could not show what followed an accepted slowdown. */
    EACH (const char, commit, facts->accepted) {
        int depth = depth_of(facts, line, commit);
        if (depth > oldest && depth < last_base) {
            base = commit;
            oldest = depth;
        }
    }
    EACH (const char, commit, facts->open) {
        int depth = depth_of(facts, line, commit);
        *certain &= depth != NO_ANCESTOR;
        if (depth > oldest) {
            base = commit;
            oldest = depth;
        }
    }
    return base;
}
