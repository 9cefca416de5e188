/* Copies a folder as its owner sees it now, and finds out how it differs from its commit. */
#pragma once

#include "runners/checkout/clone.h"

/* The repository whose working tree `folder` is part of, with its HEAD if that is a commit. A plain folder,
 * or one in which its repository tracks nothing, gets a repository in memory. */
Revision *working_tree_open(const char *folder, GError **error);

/* Copies all that is tracked or not ignored, and adds what differs from the commit to the checkout's edits.
 */
gboolean working_tree_copy(const Clone *target, GError **error);
