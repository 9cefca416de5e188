/* The GPU phase of a cell, which follows its build job: the cell waits for cards, and its GPU job runs on
 * them. A cell's benchmark has such a phase too. */
#pragma once

#include "daemon/scheduler/scheduler_context.h"
#include "matrix/model/cell.h"
#include "matrix/recipe/recipe.h"
#include "runners/job/job.h"

typedef struct GpuPhase GpuPhase;

/* Everything that the members point to must stay valid until `done` is called. */
typedef struct {
    const SchedulerContext *shared;
    const char *project; /* its name */
    const Cell *cell;
    const TestStep *step;
    gboolean background;
    /* Called from the main loop, with the cell's final result. The GpuPhase is freed when this returns. */
    void (*done)(JobResult *result, gpointer context);
    gpointer context;
} GpuPhaseParams;

/* `request` and `answer` are those of the build job, which ended with NEXT_GPU_TEST. The members of `request`
 * must stay valid until `done` is called. */
GpuPhase *gpu_phase_start(const GpuPhaseParams *params, const Job *request, const json_t *answer);
/* Whether it has been granted cards, or a slot in a pool. */
gboolean gpu_phase_has_cards(const GpuPhase *phase);
/* Ends the phase as cancelled. `done` is still called. */
void gpu_phase_stop(GpuPhase *phase);
