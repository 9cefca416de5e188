/* The interface of the back ends, which run jobs. Wherever a job runs, its log grows in the job's log file,
 * its artifacts and any workspace end up in the job's folders, and a worker of this process answers with the
 * JobResult. To add a back end, add a row in registry/backends.c. The code in remote/ does everything except
 * start a command on another machine. */
#pragma once

#include "runners/backend/submission.h"
#include "runners/system/worker.h"

/* Both callbacks are called from the main loop. */
typedef struct {
    /* `reason` says why the job has not started, and is NULL once it has started. For a job that starts at
     * once, this may never be called. */
    void (*on_wait)(const char *reason, gpointer context);
    WorkerDone done;
    gpointer context;
} JobCallbacks;

typedef struct Backend Backend;
struct Backend {
    Worker *(*start)(Backend *backend, const Submission *submission, const JobCallbacks *callbacks);
    /* The back end's jobs must have finished. This may run the main loop. */
    void (*close)(Backend *backend);
};

/* `owner` is a folder that no other running Heddle uses. The back end ends any jobs that an earlier process
 * with the same owner left behind. */
typedef Backend *BackendOpener(const char *owner);
