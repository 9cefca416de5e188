/* A thread that saves large results, which would hold up the main loop. It takes one at a time, so that their
 * memory does not add up. */
#pragma once

#include <glib.h>

typedef struct Recorder Recorder;

Recorder *recorder_new(void);
/* No task may be left. */
void recorder_free(Recorder *recorder);

typedef void RecorderStep(gpointer context);

/* Calls `work` on the thread, and then `done` from the main loop. */
void recorder_run(Recorder *recorder, RecorderStep *work, RecorderStep *done, gpointer context);
