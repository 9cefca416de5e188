/* The back end that runs jobs on this machine. */
#pragma once

#include "runners/backend/backend.h"

BackendOpener local_open;

Worker *local_start(const Job *job, WorkerDone done, gpointer context);
