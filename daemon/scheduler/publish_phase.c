#include "daemon/scheduler/publish_phase.h"

#include "daemon/scheduler/build_settings.h"
#include "daemon/scheduler/submit_job.h"
#include "daemon/service/publish.h"
#include "daemon/store/builds.h"
#include "daemon/store/logs.h"
#include "daemon/store/secrets.h"
#include "matrix/history/publish_rules.h"
#include "matrix/model/each.h"
#include "matrix/verdict/required_cards.h"
#include "runners/job/job_log.h"
#include "runners/sandbox/cgroup.h"

typedef struct {
    RunningJob running; /* only `active`, `worker` and `memory` are set */
    gint64 id;
} PublishJob;

void publish_phase_advance(ActiveBuild *active)
{
    if (active->publish != PUBLISH_PHASE_AFTER_CELLS || !active_build_is_idle(active))
        return;
    g_autoptr(GError) error = NULL;
    g_autoptr(Build) build = store_find_build(active->store, active->id, VISIBILITY_ALL, &error);
    if (!build) {
        active_build_requeue_on_error(active, error);
        return;
    }
    g_autofree char *reason = NULL;
    gboolean passed = required_cards_verdict(build->cells, active->prepared->recipe, &reason) == BUILD_PASSED;
    active->publish = passed && !build->publication ? PUBLISH_PHASE_READY : PUBLISH_PHASE_NONE;
    scheduler_context_wake(active->shared);
}

static void on_done(const json_t *answer, const GError *failure, gpointer context)
{
    g_autofree PublishJob *job = context;
    ActiveBuild *active = job->running.active;
    g_ptr_array_remove(active->jobs, &job->running);
    scheduler_context_wake(active->shared);

    g_auto(JobResult) result;
    job_result_from_json(&result, answer);
    if (!answer) {
        cgroup_sweep();
        g_autofree char *log = store_spool_path(active->store, job->id);
        job_log_append_note(log, failure->message);
    }
    if (!answer || result.outcome.state == CELL_CANCELLED) {
        publish_mark_unknown(&result.outcome);
        result.outcome.state = active->state == ACTIVE_CANCELLED ? CELL_CANCELLED : CELL_ERROR;
    }
    g_autoptr(GError) error = NULL;
    if (publish_finish(active->store, active->id, &result.outcome, &error))
        janitor_archive_log(active->shared->janitor, job->id);
    else
        active_build_requeue_on_error(active, error);
}

/* The secrets of the other steps are included, since a fetch may need them, or have left them in a file. */
static GStrv find_secrets(const ActiveBuild *active, GError **error)
{
    g_auto(GStrv) own =
        store_find_secrets(active->store, active->project, active->prepared->recipe->publish.secrets, error);
    if (!own)
        return NULL;
    g_autoptr(GStrvBuilder) all = g_strv_builder_new();
    g_strv_builder_addv(all, (const char **)own);
    g_strv_builder_addv(all, (const char **)active->secrets);
    return g_strv_builder_end(all);
}

static GPtrArray *list_folders(Store *store, const GPtrArray *cells)
{
    GPtrArray *folders = g_ptr_array_new_with_free_func((GDestroyNotify)artifact_folder_free);
    EACH (const Cell, cell, cells) {
        if (cell->outcome.state != CELL_PASSED)
            continue;
        ArtifactFolder *folder = g_new(ArtifactFolder, 1);
        *folder =
            (ArtifactFolder){publication_folder_name(cell->axes), store_artifacts_folder(store, cell->id),
                             g_ptr_array_ref(cell->outcome.artifacts)};
        g_ptr_array_add(folders, folder);
    }
    return folders;
}

/* NULL if the cell had ended before the build was resumed. What it fetched is then gone. */
static const Fetch *find_fetch(const ActiveBuild *active, gint64 id)
{
    EACH (const Cell, cell, active->planned->cells)
        if (cell->id == id)
            return fetch_queue_find(active->fetches, cell);
    return NULL;
}

static void launch(PublishJob *publish, const Build *build, const Cell *tools, GStrv secrets, int cores)
{
    const ActiveBuild *active = publish->running.active;
    const Recipe *recipe = active->prepared->recipe;
    const Fetch *fetch = find_fetch(active, tools->id);
    const char *event = build_request_event_name(build->request);
    g_autofree char *workspace = g_build_filename(active->folder, "publish", NULL);
    g_autofree char *log = store_spool_path(active->store, publish->id);
    g_autoptr(GPtrArray) folders = list_folders(active->store, build->cells);

    Job job = build_settings_job(active->shared->settings.config, active->prepared, NULL, FALSE);
    job.kind = JOB_PUBLISH;
    job.source = build->source;
    job.axes = tools->axes;
    job.inventory = inventory_for_cell(job.inventory, recipe, tools->axes);
    job.seed = fetch ? fetch->seed : active->seed;
    job.workspace = workspace;
    job.log = log;
    job.cores = cores;
    job.secrets = secrets;
    job.publish = (PublishOptions){build->id, (char *)(event ? event : PUBLISH_ON_MANUAL), folders,
                                   recipe->fetch && !fetch};
    publish->running.worker = submit_job(active->shared, active->settings->name, (Submission){.job = &job},
                                         &(JobCallbacks){.done = on_done, .context = publish});
}

void publish_phase_start(ActiveBuild *active, const PolicyDecision *decision)
{
    active->publish = PUBLISH_PHASE_NONE;
    const Prepared *prepared = active->prepared;
    g_autoptr(GError) error = NULL;
    g_autoptr(Build) build = store_find_build(active->store, active->id, VISIBILITY_ALL, &error);
    g_auto(GStrv) secrets = build ? find_secrets(active, &error) : NULL;
    const Cell *tools =
        secrets ? publish_choose_cell(build->cells, prepared->recipe, prepared->inventory) : NULL;
    PublishStart start = {0};
    if (!secrets ||
        !publish_begin(active->store, active->id, tools->axes, prepared->untrusted, &start, &error)) {
        active_build_requeue_on_error(active, error);
    } else if (start.cancel_reason) {
        active_build_cancel(active, start.cancel_reason);
    } else if (start.job) {
        PublishJob *job = g_new(PublishJob, 1);
        *job = (PublishJob){{.active = active, .memory = decision->memory}, start.job};
        launch(job, build, tools, secrets, decision->cores);
        g_ptr_array_add(active->jobs, &job->running);
    }
    g_free(start.cancel_reason);
}
