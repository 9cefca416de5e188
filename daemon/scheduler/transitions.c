#include "daemon/scheduler/transitions.h"

ActiveState transition_on_cancel(ActiveState state)
{
    return state == ACTIVE_REQUEUED ? ACTIVE_REQUEUED : ACTIVE_CANCELLED;
}

gboolean transition_may_requeue(int retries, int attempts, gboolean interactive)
{
    return !interactive && retries + 1 < attempts;
}

CellState transition_without_answer(JobKind kind, gboolean died, gboolean stopping)
{
    /* A cell's attempts are counted, so it can be tried again. A fetch is tried again only by requeuing its
     * build, and then `stopping` is set. */
    gboolean interrupted = stopping || kind == JOB_BUILD || (kind == JOB_GPU_TEST && died);
    return interrupted ? CELL_CANCELLED : CELL_ERROR;
}

AfterJob transition_after_job(JobKind kind, CellState state, ActiveState build, gboolean retry_for_disk)
{
    if (state == CELL_PASSED || build == ACTIVE_CANCELLED)
        return AFTER_JOB_SAVE_RESULT;
    if (state != CELL_CANCELLED)
        return retry_for_disk ? AFTER_JOB_WAIT_FOR_DISK : AFTER_JOB_SAVE_RESULT;
    /* An interrupted fetch may have left the seed incomplete. */
    return kind == JOB_FETCH || build == ACTIVE_REQUEUED ? AFTER_JOB_REQUEUE_BUILD : AFTER_JOB_RETRY_CELL;
}

AfterGpuJob transition_after_gpu_job(gboolean again, int faults, gboolean stopping)
{
    if (!again || faults >= MAX_CARD_FAULTS)
        return AFTER_GPU_JOB_FINISH;
    return stopping ? AFTER_GPU_JOB_CANCEL : AFTER_GPU_JOB_WAIT_AGAIN;
}
