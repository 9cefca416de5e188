#include "matrix/history/regression_inheritance.h"

#include "matrix/model/each.h"

/* Whether the commits that broke this branch (`own`) include the bad commit of the `other` episode, and not
 * its fix. If the environment caused the regression, the last good commit is also the bad one. */
static gboolean merges_bad_commit(const CommitGraph *graph, const Episode *own, const Episode *other)
{
    return commit_graph_descends(graph, own->first_bad, other->first_bad) &&
           !(other->fixed_in && commit_graph_descends(graph, own->first_bad, other->fixed_in)) &&
           (g_str_equal(own->last_good, other->first_bad) ||
            !commit_graph_descends(graph, own->last_good, other->first_bad));
}

gboolean regression_is_inherited(const CommitGraph *graph, const Regression *own, const GPtrArray *others,
                                 const char *default_branch, gboolean is_new_branch)
{
    if (g_strcmp0(own->branch, default_branch) == 0)
        return FALSE;
    EACH (const Regression, other, others) {
        if (g_str_equal(other->branch, own->branch) ||
            !(is_new_branch || g_strcmp0(other->branch, default_branch) == 0))
            continue;
        EACH (const Episode, episode, other->episodes)
            if ((other->state == REGRESSION_OPEN || episode->fixed_in) &&
                merges_bad_commit(graph, regression_latest_episode(own), episode))
                return TRUE;
    }
    return FALSE;
}
