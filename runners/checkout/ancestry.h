/* Lists the ancestors of a checkout's commit. */
#pragma once

#define ANCESTRY_MAX_COMMITS 10000

/* Returns a line for the commit and for each of its nearest ancestors. A line holds the commit's hash and
 * then its parents' hashes, as `git rev-list --parents` prints them. Commits that cannot be read are left
 * out. Call it in a worker. The caller frees the text. */
char *ancestry_read(const char *checkout, const char *commit);
