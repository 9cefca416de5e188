#include "daemon/scheduler/save_verdict.h"

#include "daemon/scheduler/forecast_file.h"
#include "daemon/service/finish_build.h"
#include "daemon/service/read_ahead.h"
#include "daemon/store/builds.h"
#include "matrix/history/publish_rules.h"
#include "matrix/verdict/required_cards.h"

typedef struct {
    ActiveBuild *active;
    Build *build;
    GError *error;
} VerdictSaving;

static Build *decide(ActiveBuild *active, GError **error)
{
    Build *build = store_find_build(active->store, active->id, VISIBILITY_ALL, error);
    if (!build)
        return NULL;
    g_clear_pointer(&build->reason, g_free);
    if (active->cancel_reason) {
        build->state = BUILD_CANCELLED;
        build->reason = g_strdup(active->cancel_reason);
    } else if (active->prepare_error) {
        /* After a restart, the build may already have failed cells. */
        g_autofree char *unused = NULL;
        build->state =
            build_verdict(build->cells, REQUIRE_NONE, &unused) == BUILD_FAILED ? BUILD_FAILED : BUILD_ERROR;
        build->reason = g_strdup(active->prepare_error->message);
    } else if (active->shared->settings.no_gpu) {
        build->state = build_verdict(build->cells, REQUIRE_NONE, &build->reason);
    } else {
        build->state = required_cards_verdict(build->cells, active->prepared->recipe, &build->reason);
    }
    publish_apply_to_verdict(build);
    if (active->planned && !active->prepared->untrusted)
        forecast_file_add(active->cache.folder, build->cells);
    if (!build->source)
        build->source = g_steal_pointer(&active->unprepared_source);
    return build;
}

static void save(gpointer context)
{
    VerdictSaving *saving = context;
    if (saving->build)
        build_finish(saving->active->store, saving->build, &saving->error);
    g_clear_pointer(&saving->build, build_free);
}

static void report(VerdictSaving *saving)
{
    saving->active->verdict_saved = !saving->error;
    if (saving->error)
        active_build_requeue_on_error(saving->active, saving->error);
    g_clear_error(&saving->error);
}

static void on_saved(gpointer context)
{
    g_autofree VerdictSaving *saving = context;
    saving->active->recording--;
    report(saving);
    scheduler_context_wake(saving->active->shared);
}

void save_verdict(ActiveBuild *active)
{
    if (active->verdict_saved || active->carried || active->state == ACTIVE_REQUEUED)
        return;
    VerdictSaving saving = {.active = active};
    saving.build = decide(active, &saving.error);
    if (saving.build && read_ahead_is_needed(saving.build)) {
        active->recording++;
        recorder_run(active->shared->recorder, save, on_saved, g_memdup2(&saving, sizeof saving));
        return;
    }
    save(&saving);
    report(&saving);
}
