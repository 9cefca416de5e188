#include "tests/unit/history_support.h"

FakeHistory *fake_history_new(int commits)
{
    FakeHistory *history = g_new(FakeHistory, 1);
    *history =
        (FakeHistory){commit_graph_new(), g_ptr_array_new_with_free_func((GDestroyNotify)build_record_free),
                      g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref),
                      g_ptr_array_new_with_free_func((GDestroyNotify)result_summary_free)};
    for (int i = 1; i <= commits; i++) {
        g_autofree char *commit = g_strdup_printf("%d", i), *parent = g_strdup_printf("%d", i - 1);
        commit_graph_add(history->graph, commit, parent);
    }
    return history;
}

void fake_history_free(FakeHistory *history)
{
    commit_graph_free(history->graph);
    g_ptr_array_unref(history->records);
    g_ptr_array_unref(history->cells);
    g_ptr_array_unref(history->summaries);
    g_free(history);
}

static void set_result(Outcome *outcome, char result)
{
    outcome->state = result == 'p'   ? CELL_PASSED
                     : result == 'e' ? CELL_ERROR
                     : result == 'c' ? CELL_CANCELLED
                                     : CELL_FAILED;
    if (outcome->state == CELL_PASSED || outcome->state == CELL_FAILED)
        outcome_add_step(outcome, STEP_BUILD, result == 'p' ? STEP_PASSED : STEP_FAILED);
    if (outcome->state != CELL_FAILED)
        return;
    Failure *failure = g_new(Failure, 1);
    *failure = (Failure){.signature = g_strdup(result == 'f' ? SIGNATURE : "other"),
                         .text = g_strdup("error"),
                         .step = g_strdup(STEP_BUILD)};
    g_ptr_array_add(outcome->failures, failure);
}

GPtrArray *fake_cells_new(gint64 build, const char *results)
{
    GPtrArray *cells = g_ptr_array_new_with_free_func((GDestroyNotify)cell_free);
    for (int i = 0; results[i]; i++) {
        if (results[i] == '-')
            continue;
        g_autofree char *sm = g_strdup_printf("%d", 70 + i);
        Cell *cell = cell_new(axes_new());
        axes_set(cell->axes, AXIS_SM, sm);
        cell->id = 10 * build + i;
        cell->build = build;
        set_result(&cell->outcome, results[i]);
        g_ptr_array_add(cells, cell);
    }
    return cells;
}

BuildRecord *fake_history_build(FakeHistory *history, const char *commit, const char *ref,
                                const char *results)
{
    gint64 build = history->records->len + 1;
    GPtrArray *cells = fake_cells_new(build, results);
    ResultSummary *summary = result_summary_new(cells);
    BuildRecord *record = g_new(BuildRecord, 1);
    *record = (BuildRecord){build, g_strdup(commit),      g_strdup(ref), g_strdup(commit),
                            FALSE, !strchr(results, '-'), build,         summary};
    g_ptr_array_add(history->cells, cells);
    g_ptr_array_add(history->summaries, summary);
    g_ptr_array_add(history->records, record);
    return record;
}

Timeline *fake_history_timeline(const FakeHistory *history)
{
    return timeline_new(history->graph, history->records, MAIN);
}

static const GPtrArray *cells_of(gpointer history, gint64 build)
{
    return ((FakeHistory *)history)->cells->pdata[build - 1];
}

CellSource fake_history_cells(FakeHistory *history)
{
    return (CellSource){cells_of, history};
}
