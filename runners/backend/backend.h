/* What runs jobs. Wherever one runs, its log grows in the job's file, its artifacts and any workspace end up
 * in the job's folders, and a child of this process answers with its JobResult. To add a back end, give it a
 * row in backend.c; runners/node does all but start a command on another machine. */
#pragma once

#include "runners/backend/submission.h"
#include "runners/system/worker.h"

/* Both are called from the main loop. */
typedef struct {
    /* Why the job has not started, or NULL once it has. A job that starts at once may never be told of. */
    void (*on_wait)(const char *reason, gpointer context);
    WorkerDone done;
    gpointer context;
} JobCallbacks;

typedef struct Backend Backend;
struct Backend {
    Worker *(*start)(Backend *backend, const Submission *submission, const JobCallbacks *callbacks);
    /* Its jobs must be done. May turn the main loop. */
    void (*close)(Backend *backend);
};

/* `owner` is a folder that no other running Heddle has. Jobs that were left behind in its name are ended. */
typedef Backend *BackendOpener(const char *owner);

/* Those that a pool can name. */
extern const char *const BACKEND_NAMES[];

/* The local back end, and those of the Pools. */
typedef struct Backends Backends;

Backends *backends_open(const GPtrArray *pools, const char *owner);
void backends_close(Backends *backends);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Backends, backends_close)

/* Keeps neither argument. worker_stop cancels the job. */
Worker *backends_start(Backends *backends, const Submission *submission, const JobCallbacks *callbacks);
/* How many further jobs each pool may be given, by its index. */
const int *backends_spare_capacity(const Backends *backends);
