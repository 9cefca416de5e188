#include "matrix/model/regression.h"

const char *const REGRESSION_KIND_NAMES[] = {"failure", "performance", NULL};
const char *const PERFORMANCE_CATEGORY_NAMES[] = {"spills", "occupancy", "size", "slower", NULL};
const char *const REGRESSION_STATE_NAMES[] = {"open", "fixed", "dropped", "accepted", NULL};
const char *const REGRESSION_TRIGGER_NAMES[] = {"code", "environment", "both", NULL};

Episode *episode_copy(const Episode *episode)
{
    Episode *copy = g_new(Episode, 1);
    *copy = (Episode){g_strdup(episode->last_good), g_strdup(episode->first_bad), g_strdup(episode->fixed_in),
                      episode->first_build, episode->last_build};
    return copy;
}

void episode_free(Episode *episode)
{
    g_free(episode->last_good);
    g_free(episode->first_bad);
    g_free(episode->fixed_in);
    g_free(episode);
}

gboolean episode_equal(const Episode *a, const Episode *b)
{
    return g_str_equal(a->last_good, b->last_good) && g_str_equal(a->first_bad, b->first_bad) &&
           g_strcmp0(a->fixed_in, b->fixed_in) == 0 && a->first_build == b->first_build &&
           a->last_build == b->last_build;
}

GPtrArray *episode_list_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)episode_free);
}

void regression_free(Regression *regression)
{
    if (!regression)
        return;
    g_free(regression->branch);
    g_free(regression->signature);
    g_free(regression->text);
    g_free(regression->hint);
    g_free(regression->test);
    g_clear_pointer(&regression->differences, g_ptr_array_unref);
    selector_free(regression->where);
    g_free(regression->summary);
    g_clear_pointer(&regression->cells, g_array_unref);
    g_clear_pointer(&regression->episodes, g_ptr_array_unref);
    g_clear_pointer(&regression->changes, g_ptr_array_unref);
    g_clear_pointer(&regression->baselines, g_ptr_array_unref);
    g_free(regression->accepted_by);
    g_free(regression->project);
    g_free(regression->subject);
    g_free(regression->author);
    g_free(regression);
}

const Episode *regression_latest_episode(const Regression *regression)
{
    return regression->episodes->pdata[regression->episodes->len - 1];
}

const char *regression_category_name(const Regression *regression)
{
    return regression->kind == REGRESSION_PERFORMANCE
               ? PERFORMANCE_CATEGORY_NAMES[regression->performance_category]
               : CATEGORY_NAMES[regression->category];
}

gboolean regression_is_slowdown(const Regression *regression)
{
    return regression->kind == REGRESSION_PERFORMANCE &&
           regression->performance_category == PERFORMANCE_SLOWER;
}

void regression_accept(Regression *regression, const char *by, gint64 time)
{
    regression->state = REGRESSION_ACCEPTED;
    regression->accepted_by = g_strdup(by);
    regression->accepted_at = time;
}

void regression_withdraw_acceptance(Regression *regression)
{
    regression->state = REGRESSION_OPEN;
    g_clear_pointer(&regression->accepted_by, g_free);
    regression->accepted_at = 0;
}
