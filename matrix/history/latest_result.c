#include "matrix/history/latest_result.h"

static gboolean is_more_current(const PlacedRun *run, const PlacedRun *other)
{
    if (run->standing != other->standing)
        return run->standing > other->standing;
    return run->at_tip != other->at_tip ? run->at_tip : run->build > other->build;
}

static int weight_of(TestState state)
{
    return state == TEST_FAILED ? 2 : state == TEST_PASSED;
}

LatestResult latest_result_find(const GArray *runs)
{
    const PlacedRun *current = NULL;
    for (guint i = 0; i < runs->len; i++)
        if (!current || is_more_current(&g_array_index(runs, PlacedRun, i), current))
            current = &g_array_index(runs, PlacedRun, i);

    LatestResult result = {0};
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; current && i < runs->len; i++) {
        const PlacedRun *run = &g_array_index(runs, PlacedRun, i);
        if (run->standing != current->standing || g_strcmp0(run->commit, current->commit) != 0 ||
            !g_hash_table_add(seen, (char *)run->axes_key))
            continue;
        if (result.cells++ == 0 || weight_of(run->state) > weight_of(result.state)) {
            result.state = run->state;
            result.build = run->build;
        }
        result.failing += run->state == TEST_FAILED;
    }
    return result;
}
