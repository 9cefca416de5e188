/* Runs one command, with all that it starts, under limits and a deadline. */
#pragma once

#include "runners/sandbox/processes.h"
#include "runners/sandbox/sandbox.h"

typedef struct {
    Sandbox *sandbox;
    const char *folder; /* the working directory, as the command sees it */
    const char *const *command;
    gint64 memory_limit; /* bytes */
    int process_limit;   /* with threads; 0 for none */
    gint64 deadline;     /* on the monotonic clock */
    void (*on_output)(const char *data, gsize length, gpointer context);
    gpointer context;
} Supervision;

typedef enum {
    ENDING_EXITED,
    ENDING_NEVER_STARTED, /* the sandbox could not be set up; the output says why */
    ENDING_OUT_OF_MEMORY,
    ENDING_OUT_OF_PROCESSES,
    ENDING_OUT_OF_TIME,
    ENDING_CANCELLED,
} EndingKind;

typedef struct {
    EndingKind kind;
    int status; /* as a shell gives it */
    gint64 peak_memory;
    Hog hog;
    gboolean below_limit; /* out of memory, but by no fault of its own */
} Ending;

void ending_clear(Ending *ending);

/* Call once, before any thread starts. From then on SIGTERM does not end this process: it cancels the running
 * command and every later one. */
void supervise_prepare(void);
gboolean supervise_is_cancelled(void);

/* Returns once none of the command's processes is left. */
gboolean supervise(const Supervision *supervision, Ending *ending, GError **error);
