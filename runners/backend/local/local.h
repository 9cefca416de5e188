/* The back end that runs jobs on this machine. */
#pragma once

#include "runners/backend/backend.h"

BackendOpener local_open;

/* The outer deadline of a job's worker. The job itself stops its steps at the time limit. This deadline is
 * for a job that hangs outside a step, for example on a file system that does not answer. */
gint64 local_job_seconds(const Job *job);

Worker *local_start(const Job *job, WorkerDone done, gpointer context);
