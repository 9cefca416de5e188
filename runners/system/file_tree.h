/* Copies and removes trees that anyone may have written, with paths of any length. These functions block. */
#pragma once

#include <glib.h>

/* Copies a file or folder with its modes, times and links. */
gboolean file_tree_copy(const char *from, const char *to, GError **error);
/* Removes a folder with all that is in it, even what is read-only. */
void file_tree_remove(const char *folder);
