/* A worker is a child process of Heddle that runs one role. It reads a JSON request on its standard input,
 * and writes a JSON answer on its standard output. */
#pragma once

#include "matrix/model/json_codec.h"

#define ROLE_PREPARE "_prepare"
#define ROLE_CHECK_PATHS "_check_paths"
#define ROLE_JOB "_job"
#define ROLE_REF_LISTING "_ref_listing"

typedef struct Worker Worker;

/* Gets the answer, or NULL and the error. The worker is freed when this returns. */
typedef void (*WorkerDone)(const json_t *answer, const GError *error, gpointer context);

/* Call it on the thread that runs the main loop, because the worker is stopped when that thread ends. `done`
 * is called from the loop, even if the worker cannot be started. The worker is stopped after `seconds`,
 * unless that is 0. */
Worker *worker_start(const char *role, const json_t *request, gint64 seconds, WorkerDone done,
                     gpointer context);
/* Whether the error that `done` got means that the worker was killed or crashed, so that a retry may
 * succeed. */
gboolean worker_has_died(const GError *error);
/* Asks the worker to end, and kills it if it does not. `done` is still called. */
void worker_stop(Worker *worker);

/* Every later worker keeps this descriptor open, and with it any flock, for as long as the worker lives. */
void worker_inherit_fd(int descriptor);

/* The worker's side: reads the request, and writes the result of `answer`. */
gboolean worker_serve(json_t *(*answer)(const json_t *request), GError **error);
