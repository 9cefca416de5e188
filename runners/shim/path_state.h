/* Describes what is at a path, in a text that is the same in every cell that has the same thing there. */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

/* What a description holds besides the file's type, permissions, size and real path. The values are stored.
 */
typedef enum {
    DETAIL_NONE = 'n',
    DETAIL_TIMES = 't',   /* they stand in for the contents of a file that no step can write */
    DETAIL_ENTRIES = 'e', /* the names in a folder */
} PathDetail;

typedef struct {
    char *description;
    char *real_path;    /* NULL if nothing is there */
    struct stat status; /* all zero if nothing is there */
} PathState;

/* Follows links. */
PathState path_state_read(const char *path, PathDetail detail);

/* The path without a leading "./", and relative if it is in the shim's folder. CMake runs its probes in
 * folders with random names. */
const char *path_state_shorten(const char *path);
/* The opposite: a path that does not depend on the folder. */
const char *path_state_make_absolute(const char *path);
