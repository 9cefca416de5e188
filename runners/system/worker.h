/* Heddle started again in a role, with JSON on its standard input and output. */
#pragma once

#include "matrix/model/json_codec.h"

#define ROLE_PREPARE "_prepare"
#define ROLE_JOB "_job"
#define ROLE_REF_LISTING "_overview"

typedef struct Worker Worker;

/* Gets the answer, or NULL and why there is none. The child is freed when this returns. */
typedef void (*WorkerDone)(const json_t *answer, const GError *error, gpointer context);

/* Call it on the thread that runs the main loop: the child is stopped when that thread ends. `done` is called
 * from the loop, even if the child cannot be started. After `seconds`, unless that is 0, it is stopped. */
Worker *worker_start(const char *role, const json_t *request, gint64 seconds, WorkerDone done,
                     gpointer context);
/* Whether the error that `done` got says that the child was killed or crashed, so that another may do better.
 */
gboolean worker_has_died(const GError *error);
/* Asks it to end, and kills it if it will not. `done` is still called. */
void worker_stop(Worker *worker);

/* Every later child keeps this descriptor open, and with it any flock, for as long as it lives. */
void worker_inherit_fd(int descriptor);

/* The role's own side: reads the request, and writes what `answer` makes of it. */
gboolean worker_serve(json_t *(*answer)(const json_t *request), GError **error);
