#include "matrix/history/timeline.h"

#include "matrix/model/each.h"

void build_record_free(BuildRecord *record)
{
    g_free(record->commit);
    g_free(record->ref);
    g_free(record->head);
    g_free(record);
}

void timeline_free(Timeline *timeline)
{
    g_ptr_array_unref(timeline->line);
    g_array_unref(timeline->entries);
    g_free(timeline);
}

/* Returns the ref's records up to `last_build`, newest first. If `ref` is NULL, returns the records of
 * every branch. */
static GPtrArray *records_of(const GPtrArray *records, const char *ref, gint64 last_build)
{
    GPtrArray *chosen = g_ptr_array_new();
    for (guint i = records->len; i-- > 0;) {
        BuildRecord *record = records->pdata[i];
        if (record->build <= last_build && record->ref &&
            (ref ? g_str_equal(record->ref, ref) : g_str_has_prefix(record->ref, "refs/heads/")))
            g_ptr_array_add(chosen, record);
    }
    return chosen;
}

static GPtrArray *chain_through(const CommitGraph *graph, const char *tip, const GPtrArray *records)
{
    g_autoptr(GPtrArray) commits = g_ptr_array_new();
    EACH (const BuildRecord, record, records)
        g_ptr_array_add(commits, record->commit);
    return commit_graph_chain(graph, tip, commits);
}

/* Maps each commit to its index in the list, plus 1. */
static GHashTable *depths_in(const GPtrArray *line)
{
    GHashTable *depths = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < line->len; i++)
        g_hash_table_insert(depths, line->pdata[i], GUINT_TO_POINTER(i + 1));
    return depths;
}

/* Returns the built commit that is nearest to where the ref was last seen. That can be a later commit than
 * the newest build's, if the newest build was announced late. After a force-push back to an older commit,
 * the older commit is the tip. */
static const char *find_tip(const CommitGraph *graph, const GPtrArray *own)
{
    const char *head = NULL, *tip = NULL;
    int looked_at = 0;
    EACH (const BuildRecord, record, own) {
        if (record->rerun)
            continue;
        if (!head)
            head = record->head;
        if (!tip || (commit_graph_descends(graph, record->commit, tip) &&
                     commit_graph_descends(graph, head, record->commit)))
            tip = record->commit;
        if (g_str_equal(tip, head) || ++looked_at == TIMELINE_MAX_OUT_OF_ORDER)
            break;
    }
    return tip || own->len == 0 ? tip : ((const BuildRecord *)own->pdata[0])->commit;
}

static int compare_entries(gconstpointer left, gconstpointer right)
{
    return ((const TimelineEntry *)right)->depth - ((const TimelineEntry *)left)->depth;
}

static Timeline *make_timeline(const CommitGraph *graph, const GPtrArray *records, const char *ref,
                               const char *tip, const GPtrArray *own, gint64 last_build)
{
    Timeline *timeline = g_new(Timeline, 1);
    *timeline = (Timeline){tip ? chain_through(graph, tip, own) : g_ptr_array_new(),
                           g_array_new(FALSE, FALSE, sizeof(TimelineEntry)), graph};
    g_autoptr(GHashTable) depths = depths_in(timeline->line);
    EACH (BuildRecord, record, records) {
        TimelineEntry entry = {record, g_strcmp0(record->ref, ref) == 0,
                               GPOINTER_TO_INT(g_hash_table_lookup(depths, record->commit)) - 1};
        if (entry.depth >= 0 && (!entry.own || record->build <= last_build))
            g_array_append_val(timeline->entries, entry);
    }
    /* The sort is stable. */
    g_array_sort(timeline->entries, compare_entries);
    return timeline;
}

Timeline *timeline_new(const CommitGraph *graph, const GPtrArray *records, const char *ref)
{
    g_autoptr(GPtrArray) own = records_of(records, ref, G_MAXINT64);
    return make_timeline(graph, records, ref, find_tip(graph, own), own, G_MAXINT64);
}

Timeline *timeline_up_to(const CommitGraph *graph, const GPtrArray *records, const char *ref,
                         const char *commit, gint64 build)
{
    g_autoptr(GPtrArray) own = records_of(records, ref, build);
    return make_timeline(graph, records, ref, commit, own, build);
}

Timeline *timeline_via_build(const CommitGraph *graph, const GPtrArray *records, const char *ref,
                             gint64 build)
{
    g_autoptr(GPtrArray) own = records_of(records, ref, build);
    const char *tip = own->len ? ((const BuildRecord *)own->pdata[0])->commit : NULL;
    Timeline *timeline = make_timeline(graph, records, ref, tip, own, build);
    EACH (BuildRecord, record, records)
        if (record->build > build && g_strcmp0(record->ref, ref) == 0)
            g_array_append_vals(timeline->entries, &(TimelineEntry){record, TRUE, 0}, 1);
    return timeline;
}

GPtrArray *timeline_find_base(const CommitGraph *graph, const GPtrArray *records, const char *ref,
                              const char *commit, gint64 build)
{
    g_autoptr(GPtrArray) all = records_of(records, ref, G_MAXINT64);
    g_autoptr(GPtrArray) candidates = g_ptr_array_new();
    EACH (BuildRecord, record, all)
        if (record->build < build || !g_str_equal(record->commit, commit))
            g_ptr_array_add(candidates, record);
    g_autoptr(GPtrArray) line = chain_through(graph, commit, candidates);
    g_autoptr(GHashTable) depths = depths_in(line);

    GPtrArray *base = g_ptr_array_new();
    guint nearest = G_MAXUINT;
    EACH (BuildRecord, record, candidates) {
        guint depth = GPOINTER_TO_UINT(g_hash_table_lookup(depths, record->commit));
        if (depth == 0 || depth > nearest)
            continue;
        if (depth < nearest)
            g_ptr_array_set_size(base, 0);
        nearest = depth;
        g_ptr_array_add(base, record);
    }
    return base;
}

int timeline_last_good_depth(const Timeline *timeline, const TimelineEntry *good, const TimelineEntry *bad)
{
    if (commit_graph_is_same_as(timeline->graph, bad->record->commit, good->record->commit))
        return good->depth;
    for (int depth = bad->depth + 1; depth < good->depth; depth++)
        if (commit_graph_is_same_as(timeline->graph, timeline->line->pdata[depth], good->record->commit))
            return depth;
    return good->depth;
}

const TimelineEntry *timeline_find(const Timeline *timeline, gint64 build)
{
    for (guint i = timeline->entries->len; i-- > 0;)
        if (g_array_index(timeline->entries, TimelineEntry, i).record->build == build)
            return &g_array_index(timeline->entries, TimelineEntry, i);
    return NULL;
}
