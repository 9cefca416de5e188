/* Replaces Git LFS pointers with their files. A commit holds only the small pointers, and libgit2 does not
 * replace them. */
#pragma once

#include "runners/checkout/clone.h"

/* Replaces each pointer among the clone's `paths` with the real file. The error names the files that it could
 * not get. */
gboolean lfs_resolve(const Clone *clone, const GPtrArray *paths, GError **error);

/* Whether `text` is the pointer to a file with this SHA-256, in hexadecimal. */
gboolean lfs_points_to(const char *text, gsize length, const char *sha256);
/* Whether the text has the form of a pointer. */
gboolean lfs_is_pointer(const char *text, gsize length);
