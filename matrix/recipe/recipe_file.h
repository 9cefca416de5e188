/* Where a project keeps its recipe, and the lock file that goes with it. A `path` is relative to the
 * project's folder. NULL stands for RECIPE_FILE. */
#pragma once

#include <glib.h>

#define RECIPE_FILE ".heddle.yml"
#define LOCK_FILE ".heddle.lock"

/* Returns a path that a user gave in its plain spelling, without "./" or "//". The caller frees it. `setting`
 * is what the error calls the path. */
char *recipe_file_parse(const char *path, const char *setting, GError **error);

/* Nobody frees what these three return. */
const char *recipe_file_name(const char *path);
/* The path with .lock in place of .yml or .yaml. Any other name gets .lock added. */
const char *recipe_file_lock(const char *path);
/* For a message that names a command: " --recipe-file PATH", or "" if the command needs no such option. */
const char *recipe_file_option(const char *path);
