#include "matrix/history/cause_history.h"

void cause_facts_clear(CauseFacts *facts)
{
    g_clear_pointer(&facts->episodes, g_ptr_array_unref);
}

/* Builds may be queued out of the order of their commits, so an episode's first build can have the higher id.
 * An open episode also holds the builds that have not finished yet. */
static const Episode *find_episode(const CauseFacts *facts, gint64 build)
{
    for (guint i = 0; i < facts->episodes->len; i++) {
        const Episode *episode = facts->episodes->pdata[i];
        gboolean is_open = facts->state == REGRESSION_OPEN && i + 1 == facts->episodes->len;
        if (build >= MIN(episode->first_build, episode->last_build) &&
            (is_open || build <= MAX(episode->first_build, episode->last_build)))
            return episode;
    }
    return NULL;
}

CauseHistory *cause_history_new(const CauseFacts *facts, gint64 build)
{
    CauseHistory *history = g_new(CauseHistory, 1);
    *history = (CauseHistory){.novelty = facts->against_base, .muted = facts->muted};
    const Episode *episode = find_episode(facts, build);
    if (episode) {
        history->novelty = episode->first_build == build ? NOVELTY_NEW : NOVELTY_OLD;
        history->regression = facts->regression;
        history->since = g_strdup(episode->first_bad);
    }
    return history;
}

void cause_history_free(CauseHistory *history)
{
    g_free(history->since);
    g_free(history);
}
