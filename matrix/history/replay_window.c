#include "matrix/history/replay_window.h"

#include "matrix/model/each.h"

int replay_window_start(const Timeline *timeline, const GArray *spans)
{
    int first = (int)timeline->entries->len - REPLAY_RECENT_BUILDS;
    for (guint i = 0; i < spans->len; i++) {
        const RegressionSpan *span = &g_array_index(spans, RegressionSpan, i);
        const TimelineEntry *good = timeline_find(timeline, span->last_good_build);
        gboolean on_timeline = timeline_find(timeline, span->last_build) != NULL;
        if (!on_timeline && span->optional)
            continue;
        if (!good || !on_timeline)
            return -1;
        first = MIN(first, (int)(good - &g_array_index(timeline->entries, TimelineEntry, 0)));
    }
    return first;
}

gboolean replay_window_is_complete(const Timeline *timeline, const GArray *spans)
{
    int lead_in = replay_window_start(timeline, spans), whole = 0;
    for (int i = 0; i < lead_in; i++)
        whole += g_array_index(timeline->entries, TimelineEntry, i).record->whole;
    return lead_in >= (whole >= 2 ? REPLAY_LEAD_IN_BUILDS : REPLAY_MAX_LEAD_IN_BUILDS);
}

gint64 replay_window_first_recent_build(const Timeline *timeline)
{
    gint64 first = G_MAXINT64;
    int count = (int)timeline->entries->len;
    for (int i = MAX(0, count - REPLAY_RECENT_BUILDS); i < count; i++) {
        const TimelineEntry *entry = &g_array_index(timeline->entries, TimelineEntry, i);
        if (entry->own)
            first = MIN(first, entry->record->build);
    }
    return first;
}

gboolean replay_window_only_extends(const Timeline *timeline, const GPtrArray *records, const char *ref,
                                    gint64 build)
{
    const BuildRecord *previous = NULL;
    EACH (const BuildRecord, record, records)
        if (record->build != build && g_strcmp0(record->ref, ref) == 0)
            previous = record;
    const TimelineEntry *entry = timeline_find(timeline, build);
    const TimelineEntry *before = previous ? timeline_find(timeline, previous->build) : NULL;
    return entry && entry->depth == 0 && (!previous || (before && before < entry));
}
