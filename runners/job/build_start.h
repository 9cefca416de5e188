/* When a workspace's build step began, by the clock of its file system. Whatever the build writes, copies,
 * links or unpacks has a later ctime, and no program can set that back. */
#pragma once

#include <glib.h>

void build_start_mark(const char *workspace);
/* In nanoseconds since 1970, or 0 if it is not known. */
gint64 build_start_read(const char *workspace);
