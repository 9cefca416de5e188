#include "daemon/scheduler/benchmark_settings.h"

#include "daemon/scheduler/build_settings.h"
#include "matrix/model/each.h"
#include "runners/toolchain/platform.h"

static const Tier *find_tier(const ActiveBuild *active)
{
    const Recipe *recipe = active->prepared->recipe;
    const BuildRequest *request = active->build_request;
    const char *name =
        request->tier ? request->tier : plan_tier_for_event(recipe, build_request_event_name(request));
    EACH (const Tier, tier, recipe->tiers)
        if (g_strcmp0(tier->name, name) == 0)
            return tier;
    return NULL;
}

char *benchmark_explain_left_out(const RunningJob *job)
{
    const ActiveBuild *active = job->active;
    const SchedulerSettings *settings = &active->shared->settings;
    const Tier *tier = active->build_request->kind == REQUEST_BISECT ? NULL : find_tier(active);
    if (tier && !tier->benchmark)
        return g_strdup_printf("tier %s leaves it out", tier->name);
    if (settings->no_gpu)
        return g_strdup("no card was asked for");
    if (settings->interactive && !settings->base)
        return g_strdup("there is no base to compare with; name one with `heddle run --base REV`");
    if (!g_str_equal(axes_get(job->cell->axes, AXIS_CPU),
                     job->pool ? job->pool->cpu : platform_native()->cpu))
        return g_strdup("the cell is a cross build");
    return NULL;
}

/* A fork's build gets the base on a fork's terms, since its author reads the log. */
json_t *benchmark_base_checkout(const ActiveBuild *active, const char *commit)
{
    const SchedulerSettings *settings = &active->shared->settings;
    g_autofree char *mirrors = build_settings_mirrors(settings->config, active->settings,
                                                      active->build_request, settings->interactive);
    CheckoutRequest request = build_settings_prepare_request(settings->config, active->settings,
                                                             active->build_request, settings->interactive)
                                  .checkout;
    request.ref = commit;
    request.working_tree = FALSE;
    request.from_fork = active->prepared->untrusted;
    request.owner_unknown = !settings->interactive;
    request.mirrors = mirrors;
    return checkout_request_to_json(&request);
}

void benchmark_base_adapt_job(const ActiveBuild *active, const Manifest *fetched, Job *job)
{
    /* The scope belongs to the head's ref, which may no longer reach the base. */
    job->cache.writes &= active->shared->settings.interactive;
    if (!fetched) {
        char *given = active->build_request->recipe;
        job->benchmark.base_recipe = given ? given : active->settings->recipe;
        return;
    }
    job->benchmark.base_recipe = fetched->inputs.recipe;
    job->source = fetched->inputs.source;
    job->untrusted = fetched->from_fork;
}
