/* A cell between its build job and its end: it waits for cards, and has its GPU job run on them. */
#pragma once

#include "daemon/scheduler/scheduler_context.h"
#include "matrix/model/cell.h"
#include "matrix/recipe/recipe.h"
#include "runners/job/job.h"

typedef struct GpuPhase GpuPhase;

/* What it points to must last until `done` is called. */
typedef struct {
    const SchedulerContext *shared;
    const Cell *cell;
    const TestStep *step;
    gboolean background;
    /* Called from the main loop, with the cell's final result. The turn is freed when this returns. */
    void (*done)(JobResult *result, gpointer context);
    gpointer context;
} GpuPhaseParams;

/* `request` and `answer` are those of the build job, whose sequel was NEXT_GPU_TEST. */
GpuPhase *gpu_phase_start(const GpuPhaseParams *params, const json_t *request, const json_t *answer);
/* Ends it as cancelled. `done` is still called. */
void gpu_phase_stop(GpuPhase *phase);
