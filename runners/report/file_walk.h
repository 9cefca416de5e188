/* Visits the files below a folder that a step may have written. */
#pragma once

#include <glib.h>

/* `name` is the last part of the path. The file may be of any kind but a folder. */
typedef void FileVisitor(const char *path, const char *name, gpointer context);
/* Follows no symlink, and leaves out .git. */
void file_walk(const char *folder, FileVisitor *visit, gpointer context);
