#include "daemon/scheduler/card_backlog.h"

/* Each has the count for other builds first, and then that for background builds. */
typedef struct {
    int waiting[2], building[2];
} Totals;

static void add_build(Totals *totals, const CardBacklog *build)
{
    for (int background = !!build->background; background < 2; background++) {
        totals->waiting[background] += build->waiting;
        totals->building[background] += build->building;
    }
}

void card_backlog_decide(CardBacklog *builds, int count)
{
    Totals all = {0};
    g_autoptr(GHashTable) projects = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
    for (CardBacklog *build = builds; build < builds + count; build++) {
        if (!g_hash_table_contains(projects, &build->project))
            g_hash_table_insert(projects, &build->project, g_new0(Totals, 1));
        add_build(g_hash_table_lookup(projects, &build->project), build);
        add_build(&all, build);
    }
    for (CardBacklog *build = builds; build < builds + count; build++) {
        const Totals *own = g_hash_table_lookup(projects, &build->project);
        int kind = !!build->background;
        build->may_build = all.waiting[kind] < BACKLOG_IN_ALL ? own->waiting[kind] < BACKLOG_PER_PROJECT
                                                              : own->waiting[kind] + own->building[kind] == 0;
    }
}
