#include "matrix/plan/tier_cover.h"

/* One axis, or a pair of axes. Each value of the axis, or each pair of values, is a goal that the cover
 * must hold. */
typedef struct {
    guint stride[2], size[2];
    guint first_goal;
} GoalGroup;

typedef struct {
    GArray *groups;
    guint combinations;
    guint *holders; /* for each goal, how many chosen combinations hold it */
} Goals;

static void goals_clear(Goals *goals)
{
    g_array_unref(goals->groups);
    g_free(goals->holders);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Goals, goals_clear)

/* An axis with one value is in every combination, and so adds no goal. */
static Goals goals_of(const Selector *matrix, Cover cover)
{
    Goals goals = {.groups = g_array_new(FALSE, FALSE, sizeof(GoalGroup)), .combinations = 1};
    g_autoptr(GArray) singles = g_array_new(FALSE, FALSE, sizeof(GoalGroup));
    for (guint i = matrix->axes->len; i-- > 0;) {
        GoalGroup single = {.stride = {goals.combinations, 1},
                            .size = {((Axis *)matrix->axes->pdata[i])->values->len, 1}};
        goals.combinations *= single.size[0];
        if (single.size[0] > 1)
            g_array_append_val(singles, single);
    }

    const GoalGroup *axis = (const GoalGroup *)singles->data;
    if (cover == COVER_PAIRWISE && singles->len > 1) {
        for (guint a = 0; a < singles->len; a++) {
            for (guint b = 0; b < a; b++) {
                GoalGroup pair = {.stride = {axis[a].stride[0], axis[b].stride[0]},
                                  .size = {axis[a].size[0], axis[b].size[0]}};
                g_array_append_val(goals.groups, pair);
            }
        }
    } else if (cover != COVER_FULL && singles->len > 0) {
        g_array_append_vals(goals.groups, axis, singles->len);
    } else {
        GoalGroup whole = {.stride = {1, 1}, .size = {goals.combinations, 1}};
        g_array_append_val(goals.groups, whole);
    }

    guint count = 0;
    for (guint i = 0; i < goals.groups->len; i++) {
        GoalGroup *group = &g_array_index(goals.groups, GoalGroup, i);
        group->first_goal = count;
        count += group->size[0] * group->size[1];
    }
    goals.holders = g_new0(guint, count);
    return goals;
}

static guint *holders_of(const Goals *goals, guint index, guint combination)
{
    const GoalGroup *group = &g_array_index(goals->groups, GoalGroup, index);
    guint first = combination / group->stride[0] % group->size[0];
    guint second = combination / group->stride[1] % group->size[1];
    return &goals->holders[group->first_goal + first * group->size[1] + second];
}

static void hold(Goals *goals, guint combination, int change)
{
    for (guint i = 0; i < goals->groups->len; i++)
        *holders_of(goals, i, combination) += change;
}

/* How many of the combination's goals have exactly that many holders. */
static guint count_goals(const Goals *goals, guint combination, guint holders)
{
    guint count = 0;
    for (guint i = 0; i < goals->groups->len; i++)
        count += *holders_of(goals, i, combination) == holders;
    return count;
}

void tier_cover_extend(const Selector *matrix, Cover cover, const gboolean *candidates, gboolean *chosen)
{
    g_auto(Goals) goals = goals_of(matrix, cover);
    g_autofree guint *gains = g_new0(guint, goals.combinations);
    for (guint i = 0; i < goals.combinations; i++) {
        gains[i] = candidates[i] && !chosen[i] ? goals.groups->len : 0;
        if (chosen[i])
            hold(&goals, i, +1);
    }

    /* A greedy search. A combination's gain is the number of its goals that nothing holds yet. Gains only
     * fall, so a stale gain is an upper bound, and one pass for each gain finds every combination that has
     * it. */
    g_autoptr(GArray) picked = g_array_new(FALSE, FALSE, sizeof(guint));
    for (guint wanted = goals.groups->len; wanted > 0; wanted--) {
        for (guint i = 0; i < goals.combinations; i++) {
            if (gains[i] == wanted)
                gains[i] = count_goals(&goals, i, 0);
            if (gains[i] != wanted)
                continue;
            hold(&goals, i, +1);
            g_array_append_val(picked, i);
        }
    }

    /* Drop each pick whose goals are all held by other picks too. */
    for (guint i = 0; i < picked->len; i++) {
        guint combination = g_array_index(picked, guint, i);
        chosen[combination] = count_goals(&goals, combination, 1) > 0;
        if (!chosen[combination])
            hold(&goals, combination, -1);
    }
}
