/* The table of back ends. Opens those that the pools use, and sends each job to the right one. */
#pragma once

#include "runners/backend/backend.h"

/* The back ends that a pool can name. */
extern const char *const BACKEND_NAMES[];

/* The local back end, and the back ends that the pools use. */
typedef struct Backends Backends;

Backends *backends_open(const GPtrArray *pools, const char *owner);
void backends_close(Backends *backends);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Backends, backends_close)

/* Keeps no pointer to `submission` or `callbacks`. Call worker_stop to cancel the job. */
Worker *backends_start(Backends *backends, const Submission *submission, const JobCallbacks *callbacks);
/* How many more jobs each pool can take, by the pool's index. */
const int *backends_spare_capacity(const Backends *backends);
