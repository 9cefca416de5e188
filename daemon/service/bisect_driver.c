/* Runs a bisect: queues one build after another, records their verdicts, and writes the summary. */
#include "daemon/service/history.h"
#include "matrix/history/bisect.h"
#include "runners/system/clock.h"

typedef struct {
    gint64 id;
    char *signature, *step, *test;
    char *ref; /* of its regression's branch, or NULL */
    char *axis;
    Axes *axes;
    char *commit; /* of the failed cell */
    json_t *candidates;
    gboolean background;
    /* For a bisect along an axis, these are copied from the failed cell's build. A bisect over commits leaves
     * them unset, since a branch's commits are not a fork's. */
    gboolean from_fork;
    char *base;
} Bisect;

static void bisect_free(Bisect *bisect)
{
    g_free(bisect->signature);
    g_free(bisect->step);
    g_free(bisect->test);
    g_free(bisect->ref);
    g_free(bisect->axis);
    axes_free(bisect->axes);
    g_free(bisect->commit);
    json_decref(bisect->candidates);
    g_free(bisect->base);
    g_free(bisect);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Bisect, bisect_free)

static gpointer read_bisect(sqlite3_stmt *row)
{
    g_autoptr(json_t) axes = column_json(row, 6);
    Bisect *bisect = g_new(Bisect, 1);
    *bisect = (Bisect){sqlite3_column_int64(row, 0), column_text(row, 1),         column_text(row, 2),
                       column_text(row, 3),          column_text(row, 4),         column_text(row, 5),
                       axes_from_json(axes),         column_text(row, 7),         column_json(row, 8),
                       sqlite3_column_int(row, 9),   sqlite3_column_int(row, 10), column_text(row, 11)};
    return bisect;
}

static Bisect *load(Transaction *transaction, gint64 id)
{
    sqlite3_stmt *row = sql_query(transaction,
                                  "SELECT b.id, signature, step, test, (SELECT 'refs/heads/' || branch FROM "
                                  "regressions WHERE id = regression), "
                                  "axis, axes, source ->> 'commit', candidates, b.background, "
                                  "axis IS NOT NULL AND from_fork, iif(axis IS NULL, NULL, base_branch) "
                                  "FROM bisects b "
                                  "JOIN cells ON cells.id = cell "
                                  "JOIN builds ON builds.id = build WHERE b.id = ?",
                                  "i", id);
    return sql_one(transaction, row, read_bisect, "bisect");
}

static const char *candidate(const Bisect *bisect, int at)
{
    return json_string_value(json_array_get(bisect->candidates, at));
}

/* A probe of a fork's commit inherits the approval of the failed build, or of the build that the failed build
 * re-ran. */
static void inherit_approval(Transaction *transaction, const Bisect *bisect, gint64 probe)
{
    sql_run(
        transaction,
        "WITH RECURSIVE origin AS (SELECT rerun_of, approved_by FROM bisects "
        " JOIN cells ON cells.id = cell JOIN builds ON builds.id = build WHERE bisects.id = ?1 "
        " UNION SELECT builds.rerun_of, builds.approved_by FROM origin JOIN builds ON id = origin.rerun_of) "
        "UPDATE builds SET approved_by = (SELECT max(approved_by) FROM origin) WHERE id = ?2",
        "ii", bisect->id, probe);
}

static void queue_probe(History *history, const Bisect *bisect, int at)
{
    g_autoptr(Axes) axes = axes_copy(bisect->axes);
    if (bisect->axis)
        axes_set(axes, bisect->axis, candidate(bisect, at));
    g_autoptr(GPtrArray) cells = g_ptr_array_new();
    g_ptr_array_add(cells, axes);
    BuildRequest build_request = {.kind = REQUEST_BISECT,
                                  .ref = bisect->axis ? bisect->commit : (char *)candidate(bisect, at),
                                  .cells = cells,
                                  .base = bisect->base,
                                  .background = bisect->background,
                                  .from_fork = bisect->from_fork};
    gint64 probe = build_queue_add(history->transaction, history->project, &build_request);
    if (bisect->from_fork)
        inherit_approval(history->transaction, bisect, probe);
    sql_run(history->transaction, "INSERT INTO probes (build, bisect, candidate) VALUES (?, ?, ?)", "iid",
            probe, bisect->id, at);
}

/* "with CUDA 12.9", "at 3f2a91c" */
static char *describe_candidate(const Bisect *bisect, int at)
{
    const char *value = candidate(bisect, at);
    if (!bisect->axis)
        return g_strdup_printf("at %.7s", value);
    if (g_str_equal(bisect->axis, AXIS_CUDA))
        return g_strconcat("with CUDA ", value, NULL);
    g_autoptr(Axes) alone = axes_new();
    axes_set(alone, bisect->axis, value);
    g_autofree char *label = axes_label(alone);
    return g_strconcat("with ", label, NULL);
}

static char *summarise(const Bisect *bisect, const BisectStep *step)
{
    int last = (int)json_array_size(bisect->candidates) - 1;
    g_autofree char *good = describe_candidate(bisect, MAX(step->last_good, 0));
    g_autofree char *bad = describe_candidate(bisect, step->first_bad < 0 ? last : step->first_bad);
    gboolean descending =
        bisect->axis && axis_value_compare(candidate(bisect, 0), candidate(bisect, last)) > 0;
    if (step->state == BISECT_FOUND)
        return g_strdup_printf("%s fails %s, and passes %s", descending ? "last" : "first", bad, good);
    if (step->state == BISECT_FAILS_THROUGHOUT)
        return bisect->axis ? g_strdup_printf("fails even %s, the farthest value that there is to try", good)
                            : g_strdup_printf(
                                  "now fails even %s, which once passed: the environment is the cause", good);
    if (step->first_bad < 0)
        return g_strdup_printf("did not fail in the same way again %s; it may be flaky", bad);
    if (step->last_good < 0)
        return g_strdup_printf("fails %s, and all before that had to be skipped", bad);
    return g_strdup_printf("passes %s and fails %s; those between had to be skipped", good, bad);
}

static void save_state(Transaction *transaction, const Bisect *bisect, const BisectStep *step,
                       const char *summary)
{
    sql_run(transaction,
            "UPDATE bisects SET state = ?1, summary = ?2, last_good = nullif(?3, -1), "
            "first_bad = nullif(?4, -1), "
            "finished_at = iif(?2 IS NULL, NULL, ?5) WHERE id = ?6",
            "ttddii", BISECT_STATE_NAMES[step->state], summary, step->last_good, step->first_bad, clock_now(),
            bisect->id);
}

static void advance(History *history, const Bisect *bisect, gboolean cancelled)
{
    int count = (int)json_array_size(bisect->candidates);
    g_autofree BisectMark *probes = g_new0(BisectMark, count);
    sqlite3_stmt *rows = sql_query(history->transaction,
                                   "SELECT candidate, verdict FROM probes WHERE bisect = ?", "i", bisect->id);
    while (sql_next(history->transaction, rows))
        probes[sqlite3_column_int(rows, 0)] = column_name(rows, 1, BISECT_MARK_NAMES);
    BisectStep step = bisect_step(probes, count);
    if (cancelled)
        step.state = BISECT_CANCELLED;
    g_autofree char *summary = cancelled                      ? g_strdup("one of its builds was cancelled")
                               : step.state != BISECT_RUNNING ? summarise(bisect, &step)
                                                              : NULL;
    save_state(history->transaction, bisect, &step, summary);
    if (step.state == BISECT_RUNNING)
        queue_probe(history, bisect, step.next);
}

void bisect_driver_begin(History *history, gint64 id)
{
    g_autoptr(Bisect) bisect = load(history->transaction, id);
    if (bisect)
        advance(history, bisect, FALSE);
}

gboolean bisect_driver_take_verdict(History *history, gint64 build)
{
    sqlite3_stmt *row =
        sql_query(history->transaction,
                  "SELECT bisect, state = 'cancelled' FROM probes JOIN builds ON id = build WHERE build = ?",
                  "i", build);
    g_autoptr(Bisect) bisect =
        sql_next(history->transaction, row) ? load(history->transaction, sqlite3_column_int64(row, 0)) : NULL;
    if (!bisect)
        return FALSE;
    gboolean cancelled = sqlite3_column_int(row, 1);
    sqlite3_reset(row);

    static const BisectMark VERDICTS[] = {[FAILURE_UNDECIDED] = BISECT_MARK_SKIPPED,
                                          [FAILURE_PRESENT] = BISECT_MARK_BAD,
                                          [FAILURE_SECONDARY] = BISECT_MARK_BAD,
                                          [FAILURE_ABSENT] = BISECT_MARK_GOOD,
                                          [FAILURE_STEP_REMOVED] = BISECT_MARK_GOOD};
    g_autoptr(ResultSummary) result_summary = result_summary_new(history_cells(history, build));
    FailureStatus status =
        result_summary_status(result_summary, result_summary_size(result_summary) - 1,
                              &(FailureKey){bisect->signature, bisect->step, bisect->test});
    sql_run(history->transaction, "UPDATE probes SET verdict = ? WHERE build = ?", "ti",
            BISECT_MARK_NAMES[VERDICTS[status]], build);
    if (bisect->ref && !bisect->axis)
        regression_update_narrow(history, bisect->ref, bisect->signature);
    advance(history, bisect, cancelled);
    return TRUE;
}
