/* Matches the paths of a commit against the patterns of a recipe's `paths`.
 *
 * The last pattern that matches decides, and one that starts with ! means no. In a pattern, * and ? match no
 * slash, and two stars match anything. Two stars that are a whole name may also stand for no folder at all.
 * A pattern that matches a folder matches all that is in it. After a !, that holds only if the pattern's last
 * name has no wildcard, so that !* leaves out no more than the files at the top. */
#pragma once

#include <glib.h>

/* Both take a path from the top of the project, with no slash at either end. */
gboolean path_filter_admits_file(char *const *patterns, const char *path);
/* FALSE only if no file in the folder can be admitted, whatever its name. */
gboolean path_filter_may_admit_in(char *const *patterns, const char *folder);
