/* Which commits come from which. */
#pragma once

#include <glib.h>

typedef struct CommitGraph CommitGraph;

CommitGraph *commit_graph_new(void);
void commit_graph_free(CommitGraph *graph);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CommitGraph, commit_graph_free)

/* `parents` has spaces between them, the first parent first. Returns them as a list, which it owns. */
const char *const *commit_graph_add(CommitGraph *graph, const char *commit, const char *parents);

/* A commit descends from itself. */
gboolean commit_graph_descends(const CommitGraph *graph, const char *commit, const char *ancestor);

/* One chain of parents from `tip` back, `tip` first. It follows first parents, except where it must leave
 * them to pass through the next of the `landmarks` that it can still reach: `git pull` makes a branch's
 * earlier tip the second parent. The commits are borrowed from the arguments. */
GPtrArray *commit_graph_chain(const CommitGraph *graph, const char *tip, const GPtrArray *waypoints);
