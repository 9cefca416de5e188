#include "matrix/history/bisect_progress.h"

#include "matrix/history/bisect_search.h"
#include "matrix/history/failure_status.h"
#include "matrix/model/each.h"

gboolean bisect_is_due(const BisectProspect *prospect)
{
    return prospect->suspects > 1 && !prospect->muted && !prospect->bisected;
}

static const Failure *find_failure(const Cell *cell, const Regression *regression)
{
    EACH (const Failure, failure, cell->outcome.failures)
        if (!regression || g_strcmp0(failure->signature, regression->signature) == 0)
            return failure;
    return NULL;
}

Bisect *bisect_new(const Cell *failed, const Regression *regression, const char *axis,
                   const GPtrArray *candidates)
{
    gboolean performance = regression && regression->kind == REGRESSION_PERFORMANCE;
    const Failure *failure = performance ? NULL : find_failure(failed, regression);
    if (!performance && !failure)
        return NULL;
    Bisect *bisect = g_new(Bisect, 1);
    *bisect = (Bisect){
        .regression = regression ? regression->id : 0,
        .episode = regression ? regression_latest_episode(regression)->first_build : 0,
        .performance = performance,
        .signature = g_strdup(failure ? failure->signature : regression->signature),
        .step = failure ? g_strdup(failure->step) : NULL,
        .test = failure ? g_strdup(failure->test) : NULL,
        .cell = failed->id,
        .build = failed->build,
        .axes = axes_copy(failed->axes),
        .axis = g_strdup(axis),
        .candidates = g_ptr_array_new_with_free_func(g_free),
        .state = BISECT_RUNNING,
        .last_good = -1,
        .first_bad = -1,
        .probes = g_array_new(FALSE, FALSE, sizeof(BisectProbe)),
    };
    EACH (const char, candidate, candidates)
        g_ptr_array_add(bisect->candidates, g_strdup(candidate));
    return bisect;
}

static BisectProbe *find_probe(const Bisect *bisect, gint64 build)
{
    for (guint i = 0; i < bisect->probes->len; i++)
        if (g_array_index(bisect->probes, BisectProbe, i).build == build)
            return &g_array_index(bisect->probes, BisectProbe, i);
    return NULL;
}

static int count_probes(const Bisect *bisect, int candidate)
{
    int count = 0;
    for (guint i = 0; i < bisect->probes->len; i++)
        count += g_array_index(bisect->probes, BisectProbe, i).candidate == candidate;
    return count;
}

/* A probe has one cell, or none if it could not be planned. */
static FailureStatus status_of_probe(const Bisect *bisect, const GPtrArray *cells)
{
    g_autoptr(ResultSummary) summary = result_summary_new(cells);
    return result_summary_status(summary, result_summary_size(summary) - 1,
                                 &(FailureKey){bisect->signature, bisect->step, bisect->test});
}

int bisect_candidate_to_confirm(const Bisect *bisect, gint64 build, const GPtrArray *cells)
{
    const BisectProbe *probe = find_probe(bisect, build);
    gboolean is_first = probe && count_probes(bisect, probe->candidate) == 1;
    return is_first && status_of_probe(bisect, cells) == FAILURE_UNCONFIRMED ? probe->candidate : -1;
}

void bisect_set_mark(Bisect *bisect, gint64 build, BisectMark mark)
{
    BisectProbe *probe = find_probe(bisect, build);
    if (probe)
        probe->mark = mark;
}

BisectMark bisect_mark_probe(Bisect *bisect, gint64 build, const GPtrArray *cells)
{
    static const BisectMark MARKS[] = {
        [FAILURE_UNDECIDED] = BISECT_MARK_SKIPPED, [FAILURE_PRESENT] = BISECT_MARK_BAD,
        [FAILURE_UNCONFIRMED] = BISECT_MARK_BAD,   [FAILURE_SECONDARY] = BISECT_MARK_BAD,
        [FAILURE_ABSENT] = BISECT_MARK_GOOD,       [FAILURE_STEP_REMOVED] = BISECT_MARK_GOOD,
        [FAILURE_TESTS_REMOVED] = BISECT_MARK_GOOD};
    BisectMark mark = bisect_candidate_to_confirm(bisect, build, cells) >= 0
                          ? BISECT_MARK_SKIPPED
                          : MARKS[status_of_probe(bisect, cells)];
    bisect_set_mark(bisect, build, mark);
    return mark;
}

/* "with CUDA 12.9", "at 3f2a91c" */
static char *describe_candidate(const Bisect *bisect, int index)
{
    const char *value = bisect_candidate(bisect, index);
    if (!bisect->axis)
        return g_strdup_printf("at %.7s", value);
    if (g_str_equal(bisect->axis, AXIS_CUDA))
        return g_strconcat("with CUDA ", value, NULL);
    g_autoptr(Axes) alone = axes_new();
    axes_set(alone, bisect->axis, value);
    g_autofree char *label = axes_label(alone);
    return g_strconcat("with ", label, NULL);
}

static char *summarize(const Bisect *bisect)
{
    if (bisect->state == BISECT_CANCELLED)
        return g_strdup("one of its builds was cancelled");
    int last = (int)bisect->candidates->len - 1;
    g_autofree char *good = describe_candidate(bisect, MAX(bisect->last_good, 0));
    g_autofree char *bad = describe_candidate(bisect, bisect->first_bad < 0 ? last : bisect->first_bad);
    gboolean descending =
        bisect->axis && axis_value_compare(bisect_candidate(bisect, 0), bisect_candidate(bisect, last)) > 0;
    const char *fails = bisect->performance ? "regresses" : "fails";
    const char *passes = bisect->performance ? "is fine" : "passes";
    if (bisect->state == BISECT_FOUND)
        return g_strdup_printf("%s %s %s, and %s %s", descending ? "last" : "first", fails, bad, passes,
                               good);
    if (bisect->state == BISECT_FAILS_THROUGHOUT)
        return bisect->axis
                   ? g_strdup_printf("%s even %s, the farthest value that there is to try", fails, good)
                   : g_strdup_printf("now %s even %s, which once passed: the environment is the cause", fails,
                                     good);
    if (bisect->first_bad < 0)
        return bisect->performance
                   ? g_strdup_printf("did not regress again %s", bad)
                   : g_strdup_printf("did not fail in the same way again %s; it may be flaky", bad);
    if (bisect->last_good < 0)
        return g_strdup_printf("%s %s, and all before that had to be skipped", fails, bad);
    return g_strdup_printf("%s %s and %s %s; those between had to be skipped", passes, good, fails, bad);
}

int bisect_advance(Bisect *bisect, gboolean cancelled)
{
    g_autofree BisectMark *marks = g_new0(BisectMark, bisect->candidates->len);
    for (guint i = 0; i < bisect->probes->len; i++) {
        const BisectProbe *probe = &g_array_index(bisect->probes, BisectProbe, i);
        if (marks[probe->candidate] == BISECT_MARK_UNTRIED || probe->mark != BISECT_MARK_SKIPPED)
            marks[probe->candidate] = probe->mark;
    }
    BisectStep step = bisect_step(marks, (int)bisect->candidates->len);
    bisect->state = cancelled ? BISECT_CANCELLED : step.state;
    bisect->last_good = step.last_good;
    bisect->first_bad = step.first_bad;
    if (bisect->state == BISECT_RUNNING)
        return step.next;
    g_free(bisect->summary);
    bisect->summary = summarize(bisect);
    return -1;
}

Axes *bisect_probe_axes(const Bisect *bisect, int candidate)
{
    Axes *axes = axes_copy(bisect->axes);
    if (bisect->axis)
        axes_set(axes, bisect->axis, bisect_candidate(bisect, candidate));
    return axes;
}

GPtrArray *bisect_suspects(const Bisect *bisect)
{
    GPtrArray *suspects = g_ptr_array_new();
    int last = bisect->first_bad < 0 ? (int)bisect->candidates->len - 1 : bisect->first_bad;
    for (int i = MAX(bisect->last_good, 0) + 1; i <= last; i++)
        g_ptr_array_add(suspects, bisect->candidates->pdata[i]);
    return suspects;
}
