/* Defines a build, which is one commit across a matrix, and derives the build's state from its cells. */
#pragma once

#include "matrix/model/build_request.h"
#include "matrix/model/error.h"
#include "matrix/model/publication.h"
#include "matrix/model/source.h"
#include "matrix/recipe/recipe.h"
#include "matrix/verdict/causes.h"

typedef enum {
    BUILD_AWAITING_APPROVAL,
    BUILD_QUEUED,
    BUILD_RUNNING,
    BUILD_CANCELLED,
    BUILD_FAILED,
    BUILD_ERROR,
    BUILD_PASSED,
} BuildState;

extern const char *const BUILD_STATE_NAMES[];

#define CELL_STATE_COUNT (CELL_CANCELLED + 1)

typedef struct {
    gint64 id;
    char *project;
    gint64 project_id;
    BuildRequest *request;
    char *ref;      /* as it was asked for; NULL for the default branch or a working tree */
    char *tier;     /* or NULL */
    Source *source; /* NULL until it is checked out */
    BuildState state;
    char *reason;
    gint64
        carried_from; /* the build whose verdict stands, if `paths` skipped this one. It then has no cells */
    gint64 created_at, started_at, finished_at; /* milliseconds since 1970, or 0 */
    gint64 counts[CELL_STATE_COUNT];            /* how many cells are in each state */
    GPtrArray *cells;                           /* Cell; NULL in a list of builds */
    GPtrArray *causes;        /* Cause; stored when the build finishes, and empty until then */
    Publication *publication; /* NULL unless it has reached that step, and in a list of builds */
} Build;

void build_free(Build *build);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Build, build_free)

json_t *build_to_json(const Build *build);
/* Leaves the times and `project_id` at 0, and the request NULL. */
Build *build_from_json(const json_t *json);

gboolean build_state_is_final(BuildState state);
ExitStatus build_exit_status(BuildState state);

/* Returns the state of a build that was not cancelled and whose Cells have all ended. `require` is
 * REQUIRE_NONE unless there are GPU tests to run. Sets `reason`, which the caller frees. For a build that
 * passed it is NULL, unless some axis value could not be built at all. */
BuildState build_verdict(const GPtrArray *cells, Require require, char **reason);
/* Returns why the build may be broken in more ways than its causes show, or NULL. The build must have its
 * cells loaded. The caller frees the text. */
char *build_explain_gaps(const Build *build);
