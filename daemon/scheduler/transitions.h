/* The scheduler's rules for what follows when a job ends or a build is stopped. They are pure functions. A
 * job's state is CELL_CANCELLED if the job was interrupted, whoever interrupted it. */
#pragma once

#include "runners/job/job.h"

/* A test that faults one card after another must not put all the machine's cards in quarantine. */
#define MAX_CARD_FAULTS 2

/* The state of an active build. In the last two, its processes are being stopped. */
typedef enum {
    ACTIVE_RUNNING,
    ACTIVE_CANCELLED, /* it gets the verdict `cancelled` */
    ACTIVE_REQUEUED,  /* it gets no verdict, and stays in the queue */
} ActiveState;

/* A requeued build stays requeued. The request to cancel is in the database, and takes effect when the
 * scheduler next takes the build from the queue. */
ActiveState transition_on_cancel(ActiveState state);

/* Whether a build may be requeued after an error. The build may itself be the cause, so it gets only as many
 * attempts as a cell. An interactive build is never requeued, since the working tree may have changed since
 * it was recorded. */
gboolean transition_may_requeue(int retries, int attempts, gboolean interactive);

/* The state of a job whose worker gave no answer. `died` is FALSE if the worker passed its deadline or never
 * started. `stopping` is whether the scheduler was stopping the job. */
CellState transition_without_answer(JobKind kind, gboolean died, gboolean stopping);

typedef enum {
    AFTER_JOB_SAVE_RESULT,
    AFTER_JOB_RETRY_CELL, /* the cell goes to the front of the build's queue */
    AFTER_JOB_REQUEUE_BUILD,
    AFTER_JOB_WAIT_FOR_DISK, /* the build is requeued, and the scheduler pauses */
} AfterJob;

/* What to do with the result of a fetch or a cell. `retry_for_disk` is whether the disk is full and the build
 * may be requeued. */
AfterJob transition_after_job(JobKind kind, CellState state, ActiveState build, gboolean retry_for_disk);

typedef enum {
    AFTER_GPU_JOB_FINISH,
    AFTER_GPU_JOB_WAIT_AGAIN,
    AFTER_GPU_JOB_CANCEL,
} AfterGpuJob;

/* `again` is whether the job asked to run again, and has somewhere to run. `faults` counts the cell's GPU
 * jobs in which a card failed, including this job. */
AfterGpuJob transition_after_gpu_job(gboolean again, int faults, gboolean stopping);
