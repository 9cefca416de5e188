/* Copies a folder as its owner sees it now, and finds out how it differs from its commit. */
#pragma once

#include "runners/checkout/clone.h"

/* Opens the repository whose working tree holds `folder`, with its HEAD if that is a commit. If there is no
 * such repository, or it tracks nothing in the folder, makes a repository in memory. */
Revision *working_tree_open(const char *folder, GError **error);

/* Copies all that is tracked or not ignored, and adds what differs from the commit to the checkout's edits.
 */
gboolean working_tree_copy(const Clone *destination, GError **error);
