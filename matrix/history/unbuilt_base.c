#include "matrix/history/unbuilt_base.h"

guint unbuilt_base_count(const CommitGraph *graph, const char *compared, const char *tip, const char *head)
{
    if (commit_graph_descends(graph, tip, head))
        return 0;
    g_autoptr(GPtrArray) branch = commit_graph_path(graph, compared, tip);
    guint count = 0;
    while (count + 1 < branch->len && commit_graph_descends(graph, head, branch->pdata[count + 1]))
        count++;
    return count && commit_graph_is_same_as(graph, branch->pdata[count], compared) ? 0 : count;
}
