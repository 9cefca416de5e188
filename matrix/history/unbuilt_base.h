/* A pull request is compared with the nearest commit that its base branch has built. That may be older than
 * the commit from which the pull request starts, and then the commits between are suspects too. */
#pragma once

#include "matrix/history/commit_graph.h"

/* How many of the branch's commits after `compared` the commit `head` includes. `tip` is the branch's. It is
 * 0 if the last of them carried the verdict of `compared`, or if `head` has been merged. */
guint unbuilt_base_count(const CommitGraph *graph, const char *compared, const char *tip, const char *head);
