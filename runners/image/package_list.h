/* Lists what an image's package managers have installed. */
#pragma once

#include "matrix/model/json_codec.h"

#define PACKAGE_LIST_MAX_BYTES (4 << 20)

/* A shell script to run in the image. */
extern const char PACKAGE_LIST_SCRIPT[];

/* Reads the script's output into {"deb:NAME": VERSION}, with "rpm:", "apk:" and "pip:" for the others. A line
 * of another form is passed over. */
json_t *package_list_parse(const char *output);
/* What `after` adds or changes, and "removed" for what it lacks. */
json_t *package_list_changes(json_t *before, json_t *after);
