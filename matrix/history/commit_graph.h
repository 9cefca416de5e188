/* Holds commits and their parents, and answers questions about ancestry. */
#pragma once

#include <glib.h>

typedef struct CommitGraph CommitGraph;

CommitGraph *commit_graph_new(void);
void commit_graph_free(CommitGraph *graph);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CommitGraph, commit_graph_free)

/* `parents` is separated by spaces, with the first parent first. Returns the parents as a list, which the
 * graph owns. */
const char *const *commit_graph_add(CommitGraph *graph, const char *commit, const char *parents);

/* Says that the two commits do not differ in the recipe's `paths`, and that `commit` carried the verdict. */
void commit_graph_set_same_as(CommitGraph *graph, const char *commit, const char *same_as);
gboolean commit_graph_is_same_as(const CommitGraph *graph, const char *commit, const char *same_as);

/* A commit descends from itself. */
gboolean commit_graph_descends(const CommitGraph *graph, const char *commit, const char *ancestor);

/* Returns one chain of parents from `tip` back, with `tip` first. The chain follows first parents, except
 * where it must leave them to pass through the next of the `waypoints` that it can still reach. That is
 * needed because `git pull` makes a branch's earlier tip the second parent. The commits are borrowed from
 * the arguments. */
GPtrArray *commit_graph_chain(const CommitGraph *graph, const char *tip, const GPtrArray *waypoints);

/* Returns one chain of parents from `ancestor` to `commit`, with `ancestor` first. The list is empty if no
 * chain joins them. The commits are borrowed from the arguments. */
GPtrArray *commit_graph_path(const CommitGraph *graph, const char *ancestor, const char *commit);
