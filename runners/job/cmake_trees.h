/* CPM, FetchContent and file(DOWNLOAD) download while CMake configures, and put what they get into the build
 * tree. So a fetch step configures a build tree. This makes such a tree fit for the cells that copy it. */
#pragma once

#include <glib.h>

typedef struct {
    const char *folder; /* a folder that the fetch step could write */
    const char *seen;   /* the path by which the step knew it */
    /* Whether the cell has the very toolchain and variables that the step had, at the same paths. */
    gboolean keep_configuration;
} CmakeTreeSearch;

/* Finds the build trees that the step configured, and tells FetchContent to use what is in them. Unless the
 * configuration is kept, removes all that CMake learned about the toolchain and all the files that would
 * build with it. Adds the paths of those trees, as the step saw them, to `reset`. Follows no symlink. */
gboolean cmake_trees_prepare(const CmakeTreeSearch *search, GPtrArray *reset, GError **error);
