/* Finds the file and line of the repository that a cause is about. */
#pragma once

#include "matrix/model/source.h"
#include "matrix/verdict/causes.h"

/* The path from the top of the repository, for a path as a tool printed it. NULL if the file is outside the
 * checkout or in a submodule. The caller frees it. */
char *source_place_path(const Source *source, const char *printed);
/* The line that the cause's text gives after its file, as in "a.cu(12)" or "a.cu:12"; or 0. */
gint64 source_place_line(const Cause *cause);
