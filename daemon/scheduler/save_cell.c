#include "daemon/scheduler/save_cell.h"

#include "daemon/service/record_tests.h"
#include "daemon/store/cells.h"

#define MAX_KERNELS_SAVED_AT_ONCE 1000

typedef struct {
    ActiveBuild *active;
    gint64 cell;
    JobResult result;
    GError *error;
} CellSaving;

gboolean save_cell_is_slow(const JobResult *result)
{
    return result->packed_tests ||
           (result->kernels && result->kernels->kernels->len > MAX_KERNELS_SAVED_AT_ONCE);
}

/* Any thread may call it. */
static void save(const ActiveBuild *active, gint64 cell, JobResult *result, GError **error)
{
    result->outcome.kernel_counts = kernel_list_count(result->kernels);
    if (record_tests(active->store, active->project, cell, result, error))
        store_finish_cell(active->store, cell, &result->outcome, result->manifest, result->kernels, error);
}

static void report(ActiveBuild *active, gint64 cell, const GError *error)
{
    if (error) {
        active_build_requeue_on_error(active, error);
        return;
    }
    if (!active->shared->settings.interactive)
        janitor_archive_log(active->shared->janitor, cell);
    active_build_notify(active, CHANGE_CELL_FINISHED, cell, NULL);
}

void save_cell_now(ActiveBuild *active, const Cell *cell, JobResult *result)
{
    g_autoptr(GError) error = NULL;
    save(active, cell->id, result, &error);
    report(active, cell->id, error);
}

static void save_on_thread(gpointer context)
{
    CellSaving *saving = context;
    save(saving->active, saving->cell, &saving->result, &saving->error);
}

static void on_saved(gpointer context)
{
    g_autofree CellSaving *saving = context;
    saving->active->recording--;
    report(saving->active, saving->cell, saving->error);
    scheduler_context_wake(saving->active->shared);
    job_result_clear(&saving->result);
    g_clear_error(&saving->error);
}

void save_cell_later(ActiveBuild *active, const Cell *cell, JobResult *result)
{
    CellSaving *saving = g_new(CellSaving, 1);
    *saving = (CellSaving){active, cell->id, *result, NULL};
    job_result_from_json(result, NULL);
    active->recording++;
    recorder_run(active->shared->recorder, save_on_thread, on_saved, saving);
}
