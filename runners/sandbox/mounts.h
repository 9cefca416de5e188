/* A list of bubblewrap's options that put something at a path. */
#pragma once

#include <glib.h>

#define MOUNT_OPTION_FOLDER "--tmpfs"

typedef struct {
    const char *option;
    char *source; /* or NULL */
    char *target;
} Mount;

/* An empty list of Mounts. */
GPtrArray *mounts_new(void);
const Mount *mounts_add(GPtrArray *mounts, const char *option, const char *source, const char *target);
/* Whether the path lies below the target of one of the mounts. */
gboolean mounts_cover(const GPtrArray *mounts, const char *path);
