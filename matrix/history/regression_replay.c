#include "matrix/history/regression_replay.h"

/* The state of one combination of the matrix during the replay. */
typedef struct {
    Transition transition; /* `first_bad` is the first failure since `last_good` */
    CellRef latest;        /* its last result, failed or passed, in the branch's own builds */
    gboolean regressed;    /* it keeps the episode open */
} CellTrack;

typedef struct {
    const FailureKey *failure_key;
    GHashTable *tracks; /* CellTrack, by the cell's key */
    GPtrArray *episodes;
    ReplayedEpisode *open; /* or NULL */
    int regressed;         /* how many tracks are regressed */
    /* What happened at the current timeline entry: */
    gboolean fixed, dropped;
} Replay;

static void replayed_episode_free(ReplayedEpisode *episode)
{
    g_array_unref(episode->transitions);
    g_array_unref(episode->evidence);
    g_free(episode);
}

static void set_regressed(Replay *replay, CellTrack *track, gboolean regressed)
{
    replay->regressed += regressed - track->regressed;
    track->regressed = regressed;
}

static void open_episode(Replay *replay, const TimelineEntry *entry)
{
    replay->open = g_new(ReplayedEpisode, 1);
    *replay->open = (ReplayedEpisode){.transitions = g_array_new(FALSE, FALSE, sizeof(Transition)),
                                      .opened_by = entry,
                                      .evidence = g_array_new(FALSE, FALSE, sizeof(CellRef))};
    g_ptr_array_add(replay->episodes, replay->open);
}

/* Keeps the transitions with the earliest failure and, among those, the narrowest range. Timeline entries
 * lie in one array in their order, so their addresses can be compared. */
static void consider_transition(ReplayedEpisode *episode, const Transition *transition)
{
    if (episode->transitions->len > 0) {
        const Transition *best = &g_array_index(episode->transitions, Transition, 0);
        gssize worse = transition->first_bad.entry != best->first_bad.entry
                           ? transition->first_bad.entry - best->first_bad.entry
                           : best->last_good.entry - transition->last_good.entry;
        if (worse > 0)
            return;
        if (worse < 0)
            g_array_set_size(episode->transitions, 0);
    }
    g_array_append_val(episode->transitions, *transition);
}

/* A secondary failure opens no episode, because it may only follow from the cell's first failure. It still
 * sets `first_bad`. So does an unconfirmed failure, which the next failure of the cell confirms. */
static void note_failure(Replay *replay, CellTrack *track, CellRef cell_ref, FailureStatus status)
{
    gboolean is_first = !track->transition.first_bad.entry;
    if (is_first)
        track->transition.first_bad = cell_ref;
    if (!cell_ref.entry->own || status == FAILURE_SECONDARY || (status == FAILURE_UNCONFIRMED && is_first))
        return;
    track->latest = cell_ref;
    if (track->transition.last_good.entry && !track->regressed) {
        if (!replay->open)
            open_episode(replay, cell_ref.entry);
        consider_transition(replay->open, &track->transition);
        set_regressed(replay, track, TRUE);
    }
}

static void note_pass(Replay *replay, CellTrack *track, CellRef cell_ref, FailureStatus status)
{
    if (cell_ref.entry->own) {
        replay->fixed |= track->regressed && status == FAILURE_ABSENT;
        replay->dropped |= track->regressed && status == FAILURE_TESTS_REMOVED;
        set_regressed(replay, track, FALSE);
        track->latest = cell_ref;
    }
    if (!track->regressed)
        track->transition = (Transition){.last_good = cell_ref};
}

static void drop_track(Replay *replay, CellTrack *track)
{
    replay->dropped |= track->regressed;
    set_regressed(replay, track, FALSE);
    *track = (CellTrack){0};
}

static void drop_removed_cells(Replay *replay, const ResultSummary *result_summary)
{
    GHashTableIter tracks;
    gpointer key, track;
    for (g_hash_table_iter_init(&tracks, replay->tracks); g_hash_table_iter_next(&tracks, &key, &track);)
        if (result_summary_find(result_summary, key) < 0) {
            drop_track(replay, track);
            g_hash_table_iter_remove(&tracks);
        }
}

static SummarizedCell summarized(CellRef cell_ref)
{
    return (SummarizedCell){cell_ref.entry ? cell_ref.entry->record->result_summary : NULL, cell_ref.cell};
}

/* `track` may be NULL. */
static FailureStatus judge_cell(const Replay *replay, const CellTrack *track, CellRef cell_ref)
{
    SummarizedCell cell = summarized(cell_ref),
                   good = summarized(track ? track->transition.last_good : (CellRef){0});
    if (!track || !track->regressed)
        return failure_status_after_pass(cell, replay->failure_key, good);
    /* A reused result of the commit that has failed may be older than the failure. */
    if (result_summary_is_reused(cell.summary, cell.index) &&
        g_str_equal(cell_ref.entry->record->commit, track->latest.entry->record->commit))
        return FAILURE_UNDECIDED;
    return failure_status_after_failure(cell, replay->failure_key, summarized(track->latest), good);
}

static void visit_cell(Replay *replay, CellRef cell_ref)
{
    const ResultSummary *result_summary = cell_ref.entry->record->result_summary;
    CellTrack *track = g_hash_table_lookup(replay->tracks, result_summary_key(result_summary, cell_ref.cell));
    FailureStatus status = judge_cell(replay, track, cell_ref);
    if (status == FAILURE_UNDECIDED)
        return;
    if (!track)
        g_hash_table_insert(replay->tracks, (char *)result_summary_key(result_summary, cell_ref.cell),
                            track = g_new0(CellTrack, 1));
    if (status == FAILURE_PRESENT || status == FAILURE_UNCONFIRMED || status == FAILURE_SECONDARY)
        note_failure(replay, track, cell_ref, status);
    else if (status == FAILURE_ABSENT || status == FAILURE_TESTS_REMOVED)
        note_pass(replay, track, cell_ref, status);
    else if (cell_ref.entry->own)
        drop_track(replay, track);
}

/* Called after each of the branch's own builds, while an episode is open. */
static void update_episode(Replay *replay, const TimelineEntry *entry)
{
    ReplayedEpisode *episode = replay->open;
    g_autoptr(GArray) evidence = g_array_new(FALSE, FALSE, sizeof(CellRef));
    GHashTableIter tracks;
    CellTrack *track;
    for (g_hash_table_iter_init(&tracks, replay->tracks);
         g_hash_table_iter_next(&tracks, NULL, (gpointer *)&track);) {
        if (track->latest.entry)
            g_array_append_val(evidence, track->latest);
        if (track->latest.entry != entry || !track->transition.first_bad.entry)
            continue;
        episode->last_seen = entry;
        /* When the matrix gains an axis, all its cells are new. That must not close an episode whose
         * failure is still there. */
        if (replay->dropped)
            set_regressed(replay, track, TRUE);
    }
    if (replay->regressed > 0) {
        g_array_unref(episode->evidence);
        episode->evidence = g_steal_pointer(&evidence);
        return;
    }
    episode->state = replay->fixed ? REGRESSION_FIXED : REGRESSION_DROPPED;
    episode->closed_by = entry;
    replay->open = NULL;
}

static void visit_build(Replay *replay, const TimelineEntry *entry)
{
    const ResultSummary *result_summary = entry->record->result_summary;
    replay->fixed = replay->dropped = FALSE;
    for (int cell = 0; cell < result_summary_size(result_summary); cell++)
        visit_cell(replay, (CellRef){entry, cell});
    if (entry->own && entry->record->whole)
        drop_removed_cells(replay, result_summary);
    if (entry->own && replay->open)
        update_episode(replay, entry);
}

static gboolean are_alike(const TimelineEntry *a, const TimelineEntry *b)
{
    return a->record->result_summary == b->record->result_summary && a->own == b->own &&
           a->record->whole == b->record->whole;
}

/* What a reused cell shows depends on its commit too. */
static gboolean has_reused_cell(const ResultSummary *result_summary)
{
    for (int cell = 0; cell < result_summary_size(result_summary); cell++)
        if (result_summary_is_reused(result_summary, cell))
            return TRUE;
    return FALSE;
}

GPtrArray *regression_replay(const Timeline *timeline, const FailureKey *failure_key)
{
    g_autoptr(GHashTable) tracks = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    Replay replay = {failure_key, tracks,
                     .episodes = g_ptr_array_new_with_free_func((GDestroyNotify)replayed_episode_free)};
    for (guint i = 0; i < timeline->entries->len; i++) {
        const TimelineEntry *entry = &g_array_index(timeline->entries, TimelineEntry, i);
        /* In a run of builds with the same results, only the first, the second and the last add anything. */
        if (i < 2 || i + 1 == timeline->entries->len || !are_alike(entry - 2, entry) ||
            !are_alike(entry - 1, entry) || !are_alike(entry, entry + 1) ||
            has_reused_cell(entry->record->result_summary))
            visit_build(&replay, entry);
    }
    return replay.episodes;
}
