#include "matrix/history/poll_rules.h"

#define MS_PER_SECOND 1000
#define RETRY_MS 60000

/* This is asked every second, so the recipe is not parsed. A false match only costs a poll. */
static gboolean may_have_schedules(const PollFacts *facts)
{
    const char *recipe = facts->own_recipe ? facts->own_recipe : facts->newest_recipe;
    return facts->has_schedules || (recipe && strstr(recipe, "schedule"));
}

static gboolean recipe_may_have_changed(const PollFacts *facts)
{
    return !facts->was_polled || facts->newest_build > facts->polled_build ||
           g_strcmp0(facts->own_recipe, facts->polled_recipe) != 0;
}

gboolean poll_is_due(const PollFacts *facts, gint64 now)
{
    if (facts->interval && facts->polled_at + facts->interval * MS_PER_SECOND <= now)
        return TRUE;
    if (!may_have_schedules(facts))
        return FALSE;
    if (facts->failed)
        return facts->polled_at + RETRY_MS <= now;
    return recipe_may_have_changed(facts) || (facts->next_schedule && facts->next_schedule <= now);
}

PollReset poll_reset_after(const ProjectChange *change)
{
    return (PollReset){
        .time = change->url || change->credentials || change->forge || change->default_branch ||
                change->recipe_file,
        /* Another repository's refs have not moved, and what moves while polling is off is not built. */
        .tips = change->url || (change->forge && !change->polls_refs),
        .build = change->default_branch || change->recipe_file,
    };
}
