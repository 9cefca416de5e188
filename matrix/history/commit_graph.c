#include "matrix/history/commit_graph.h"

#include "matrix/model/each.h"

struct CommitGraph {
    GHashTable *parents; /* GStrv by commit */
    GHashTable *same_as; /* a commit by commit */
};

CommitGraph *commit_graph_new(void)
{
    CommitGraph *graph = g_new(CommitGraph, 1);
    graph->parents = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_strfreev);
    graph->same_as = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return graph;
}

void commit_graph_free(CommitGraph *graph)
{
    g_hash_table_unref(graph->parents);
    g_hash_table_unref(graph->same_as);
    g_free(graph);
}

const char *const *commit_graph_add(CommitGraph *graph, const char *commit, const char *parents)
{
    GStrv list = g_strsplit(parents, " ", 0);
    g_hash_table_insert(graph->parents, g_strdup(commit), list);
    return (const char *const *)list;
}

void commit_graph_set_same_as(CommitGraph *graph, const char *commit, const char *same_as)
{
    g_hash_table_insert(graph->same_as, g_strdup(commit), g_strdup(same_as));
}

gboolean commit_graph_is_same_as(const CommitGraph *graph, const char *commit, const char *same_as)
{
    return g_strcmp0(g_hash_table_lookup(graph->same_as, commit), same_as) == 0;
}

static const char *last_of(const GPtrArray *chain)
{
    return chain->pdata[chain->len - 1];
}

static char *first_unseen_parent(const CommitGraph *graph, const char *commit, GHashTable *seen)
{
    for (GStrv parent = g_hash_table_lookup(graph->parents, commit); parent && *parent; parent++)
        if (g_hash_table_add(seen, *parent))
            return *parent;
    return NULL;
}

/* A depth-first search that uses the chain as its stack. If the goal cannot be reached, the chain is left
 * unchanged, and `seen` holds every ancestor of the chain's last commit. */
static gboolean extend_to(const CommitGraph *graph, GPtrArray *chain, const char *goal, GHashTable *seen)
{
    for (guint start = chain->len; !g_str_equal(last_of(chain), goal);) {
        char *parent = first_unseen_parent(graph, last_of(chain), seen);
        if (parent)
            g_ptr_array_add(chain, parent);
        else if (chain->len > start)
            g_ptr_array_remove_index(chain, chain->len - 1);
        else
            return FALSE;
    }
    return TRUE;
}

gboolean commit_graph_descends(const CommitGraph *graph, const char *commit, const char *ancestor)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) chain = g_ptr_array_new();
    g_ptr_array_add(chain, (char *)commit);
    return extend_to(graph, chain, ancestor, seen);
}

GPtrArray *commit_graph_chain(const CommitGraph *graph, const char *tip, const GPtrArray *waypoints)
{
    GPtrArray *chain = g_ptr_array_new();
    g_ptr_array_add(chain, (char *)tip);
    /* A failed search has seen every commit that can still be reached. That set lets us skip most other
     * searches that would fail. */
    g_autoptr(GHashTable) reachable = NULL;
    g_autoptr(GHashTable) passed = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (const char, waypoint, waypoints) {
        if (g_hash_table_contains(passed, waypoint) ||
            (reachable && !g_hash_table_contains(reachable, waypoint)))
            continue;
        g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
        guint start = chain->len - 1;
        if (!extend_to(graph, chain, waypoint, seen)) {
            g_clear_pointer(&reachable, g_hash_table_unref);
            reachable = g_steal_pointer(&seen);
        }
        for (; start < chain->len; start++)
            g_hash_table_add(passed, chain->pdata[start]);
    }
    for (GStrv parents; (parents = g_hash_table_lookup(graph->parents, last_of(chain))) && *parents &&
                        g_hash_table_add(passed, *parents);)
        g_ptr_array_add(chain, *parents);
    return chain;
}

GPtrArray *commit_graph_path(const CommitGraph *graph, const char *ancestor, const char *commit)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) chain = g_ptr_array_new();
    g_ptr_array_add(chain, (char *)commit);
    GPtrArray *path = g_ptr_array_new();
    if (extend_to(graph, chain, ancestor, seen))
        for (guint i = chain->len; i-- > 0;)
            g_ptr_array_add(path, chain->pdata[i]);
    return path;
}
