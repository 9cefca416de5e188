#include "runners/job/benchmark_side.h"

#include "runners/job/input_workspace.h"
#include "runners/job/workspace.h"
#include "runners/system/file_tree.h"

static gboolean copy_folder(const char *workspace, const char *side, const char *name)
{
    g_autofree char *from = g_build_filename(workspace, name, NULL), *to = g_build_filename(side, name, NULL);
    return file_tree_copy(from, to, NULL);
}

void benchmark_side_copy(const char *workspace, const Source *source, GStrv inputs, const char *side)
{
    gboolean copied = workspace_make_root(side, NULL) &&
                      (inputs ? input_workspace_copy(workspace, source, inputs, side, NULL)
                              : copy_folder(workspace, side, WORKSPACE_SOURCE) &&
                                    copy_folder(workspace, side, WORKSPACE_HOME));
    if (!copied)
        workspace_remove(side);
}

gboolean benchmark_sides_are_equal(const char *base, const char *head)
{
    g_autofree char *of_base = input_workspace_read_hash(base), *of_head = input_workspace_read_hash(head);
    return of_base && g_strcmp0(of_base, of_head) == 0;
}
