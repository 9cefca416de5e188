#include "daemon/cli/local_run.h"

#include "daemon/cli/kernel_report.h"
#include "daemon/cli/progress.h"
#include "daemon/scheduler/build_settings.h"
#include "daemon/scheduler/scheduler.h"
#include "daemon/service/cancel_build.h"
#include "daemon/service/trigger.h"
#include "daemon/store/benchmarks.h"
#include "daemon/store/builds.h"
#include "daemon/store/cells.h"
#include "daemon/store/logs.h"
#include "daemon/store/manifests.h"
#include "daemon/store/projects.h"
#include "matrix/model/each.h"
#include "runners/checkout/resolve_commit.h"
#include "runners/job/workspace.h"

#include <errno.h>
#include <glib-unix.h>

#define SHOW_EVERY_MS 500

struct LocalRun {
    char *folder;
    char *base; /* a full hash, or NULL */
    gboolean has_results;
    Store *store;
    Scheduler *scheduler;
    gint64 project;

    /* The current build. */
    gint64 build;
    Progress *progress;
    gboolean over;
    GError *error;
};

static void on_change(const SchedulerChange *change, gpointer context)
{
    LocalRun *run = context;
    run->has_results |= change->kind == CHANGE_BUILD_PLANNED;
    run->over |= change->kind == CHANGE_BUILD_FINISHED || change->kind == CHANGE_PAUSED;
    if (change->error && !run->error)
        run->error = g_error_copy(change->error);
}

char *local_run_make_folder(const char *home, GError **error)
{
    g_autofree char *runs = g_build_filename(home, "runs", NULL);
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *name = g_date_time_format(now, "%Y%m%d-%H%M%S-XXXXXX");
    g_autofree char *folder = g_build_filename(runs, name, NULL);
    /* The home may lie inside the working tree that is about to be copied. */
    g_autofree char *ignore = g_build_filename(runs, ".gitignore", NULL);
    if (!workspace_make_folder(runs, error) || !g_file_set_contents(ignore, "*\n", -1, error))
        return NULL;
    if (!g_mkdtemp(folder)) {
        heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "cannot make a folder in %s: %s", runs,
                    g_strerror(errno));
        return NULL;
    }
    return g_steal_pointer(&folder);
}

static gboolean add_project(LocalRun *run, const char *url, GError **error)
{
    g_autofree char *public_url = checkout_public_url(url);
    g_autofree char *name = g_filename_display_basename(public_url);
    Project project = {.name = name, .url = (char *)url};
    gboolean saved = store_save_project(run->store, &project, error);
    run->project = project.id;
    return saved;
}

/* Done once and first, so that a mistake costs no build, and all cells have the same base. */
static char *resolve_base(const Config *config, const char *url, const char *base, GError **error)
{
    const BuildRequest of_base = {.ref = (char *)base};
    g_autofree char *mirrors = build_settings_mirrors(config, NULL, &of_base, TRUE);
    CheckoutRequest request =
        build_settings_prepare_request(config, &(Project){.url = (char *)url}, &of_base, TRUE).checkout;
    request.mirrors = mirrors;
    char *commit = resolve_commit(&request, error);
    if (!commit)
        g_prefix_error(error, "--base: ");
    return commit;
}

LocalRun *local_run_new(const Config *config, const char *url, gboolean no_gpu, const char *base,
                        GError **error)
{
    g_autoptr(LocalRun) run = g_new0(LocalRun, 1);
    if ((base && !(run->base = resolve_base(config, url, base, error))) ||
        !(run->folder = local_run_make_folder(config->home, error)) ||
        !(run->store = store_open(run->folder, STORE_TEMPORARY, error)) || !add_project(run, url, error))
        return NULL;
    SchedulerSettings settings = {.config = config,
                                  .store = run->store,
                                  .interactive = TRUE,
                                  .no_gpu = no_gpu,
                                  .base = run->base,
                                  .on_change = on_change,
                                  .context = run};
    return (run->scheduler = scheduler_new(&settings, error)) ? g_steal_pointer(&run) : NULL;
}

void local_run_free(LocalRun *run)
{
    g_clear_pointer(&run->scheduler, scheduler_free);
    g_clear_pointer(&run->store, store_close);
    if (run->folder && !run->has_results)
        workspace_remove(run->folder);
    g_clear_error(&run->error);
    g_free(run->folder);
    g_free(run->base);
    g_free(run);
}

static gboolean on_interrupt(gpointer context)
{
    LocalRun *run = context;
    build_cancel(run->store, run->build, "interrupted", NULL);
    scheduler_wake(run->scheduler);
    return G_SOURCE_CONTINUE;
}

static gboolean show_progress(gpointer context)
{
    LocalRun *run = context;
    g_autoptr(Build) build = store_find_build(run->store, run->build, VISIBILITY_ALL, NULL);
    if (build)
        progress_show(run->progress, build);
    return G_SOURCE_CONTINUE;
}

static void wait_for_build(LocalRun *run)
{
    g_autoptr(Progress) progress = run->progress = progress_new();
    guint sources[] = {
        g_unix_signal_add(SIGINT, on_interrupt, run),
        g_unix_signal_add(SIGTERM, on_interrupt, run),
        g_timeout_add(SHOW_EVERY_MS, show_progress, run),
    };
    scheduler_wake(run->scheduler);
    for (run->over = FALSE; !run->over;)
        g_main_context_iteration(NULL, TRUE);
    for (gsize i = 0; i < G_N_ELEMENTS(sources); i++)
        g_source_remove(sources[i]);
    show_progress(run);
}

static char *manifest_path(const LocalRun *run, gint64 cell)
{
    return g_strdup_printf("%s/manifests/%" G_GINT64_FORMAT ".json", run->folder, cell);
}

static gboolean save_manifests(const LocalRun *run, const Build *build, GError **error)
{
    g_autofree char *folder = g_build_filename(run->folder, "manifests", NULL);
    if (!workspace_make_folder(folder, error))
        return FALSE;
    EACH (const Cell, cell, build->cells) {
        g_autoptr(Manifest) manifest = local_run_manifest(run, cell);
        g_autoptr(json_t) json = manifest ? manifest_to_json(manifest) : NULL;
        g_autofree char *path = manifest_path(run, cell->id);
        if (json && json_dump_file(json, path, JSON_INDENT(2)) != 0)
            return heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "cannot write %s: %s", path,
                               g_strerror(errno));
    }
    return TRUE;
}

/* The store gives a cell only the summary of its benchmarks. */
static gboolean load_benchmarks(const LocalRun *run, const Build *build, GError **error)
{
    EACH (Cell, cell, build->cells) {
        if (!cell->outcome.benchmarks)
            continue;
        benchmark_run_free(cell->outcome.benchmarks);
        if (!(cell->outcome.benchmarks = store_find_benchmarks(run->store, cell->id, error)))
            return FALSE;
    }
    return TRUE;
}

Build *local_run_build(LocalRun *run, const BuildRequest *build_request, GError **error)
{
    if (!(run->build = trigger_queue_build(run->store, run->project, build_request, error)))
        return NULL;
    wait_for_build(run);
    if (run->error) {
        g_propagate_error(error, g_steal_pointer(&run->error));
        return NULL;
    }
    g_autoptr(Build) build = store_find_build(run->store, run->build, VISIBILITY_ALL, error);
    return build && load_benchmarks(run, build, error) && save_manifests(run, build, error) &&
                   kernel_report_save(run->store, build->cells, run->folder, error)
               ? g_steal_pointer(&build)
               : NULL;
}

Store *local_run_store(const LocalRun *run)
{
    return run->store;
}

const char *local_run_folder(const LocalRun *run)
{
    return run->folder;
}

Manifest *local_run_manifest(const LocalRun *run, const Cell *cell)
{
    return store_find_manifest(run->store, cell->id, NULL);
}

static void set_path(json_t *cell, const char *key, char *path)
{
    json_object_set_new(cell, key, encode_text(g_file_test(path, G_FILE_TEST_EXISTS) ? path : NULL));
    g_free(path);
}

json_t *local_run_to_json(const LocalRun *run, const Build *build)
{
    json_t *json = build_to_json(build), *cell;
    size_t i;
    json_array_foreach (json_object_get(json, "cells"), i, cell) {
        gint64 id = decode_integer(cell, "id");
        const BenchmarkRun *benchmarks = ((const Cell *)build->cells->pdata[i])->outcome.benchmarks;
        if (benchmarks)
            json_object_set_new(cell, "benchmarks", benchmark_run_to_json(benchmarks));
        set_path(cell, "log", store_spool_path(run->store, id));
        set_path(cell, "manifest", manifest_path(run, id));
        set_path(cell, "kernels", kernel_report_path(run->folder, id));
        set_path(cell, "artifacts_folder", store_artifacts_folder(run->store, id));
    }
    return json;
}
