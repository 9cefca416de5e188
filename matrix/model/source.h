/* Records exactly which source code a build used. */
#pragma once

#include "matrix/model/json_codec.h"

#define BRANCH_PREFIX "refs/heads/"
#define TAG_PREFIX "refs/tags/"

typedef struct {
    char *path;
    char *url;
    char *commit;
} Submodule;

typedef struct {
    char *url;     /* never holds a password; a path is absolute */
    char *ref;     /* what was asked for, in full ("refs/heads/main"); NULL for a bare commit */
    char *commit;  /* the full hash; NULL for a folder that has no commit */
    char *subject; /* the first line of the commit message */
    char *author;
    gint64 time;           /* the commit's, in seconds since 1970 */
    char *edits;           /* sha256 over the files that differ from the commit; NULL when none does */
    char *subdirectory;    /* where in the repository the project lies; NULL at its top */
    GPtrArray *submodules; /* Submodule, nested ones too */
} Source;

Source *source_new(void);
Source *source_copy(const Source *source);
void source_free(Source *source);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Source, source_free)

void source_add_submodule(Source *source, const char *path, const char *url, const char *commit);

json_t *source_to_json(const Source *source);
Source *source_from_json(const json_t *json);
