/* Keeps the stored results of a project's cells within their share of `cache.size`. */
#pragma once

#include <glib.h>

#define RESULT_MAX_COMMITS 50

/* Call this after writing `entry`, a folder in its commit's folder. If the results in the project's cache
 * `folder` no longer fit, it removes those of the oldest commits, whichever scopes they are in. If the
 * entry's own commit does not fit, it empties the entry. */
void result_eviction_after_store(const char *folder, const char *entry, gboolean is_new_commit,
                                 gint64 max_bytes);
