/* Runs one command, with all that it starts, under limits and a deadline. */
#pragma once

#include "matrix/model/observations.h"
#include "runners/sandbox/process_tree.h"
#include "runners/sandbox/sandbox.h"

/* The line of shell with which a command tells that the sandbox has been set up. */
#define SUPERVISE_ANNOUNCEMENT "echo >&3; exec 3>&-\n"

/* Called about ten times a second while the command runs. */
typedef struct {
    void (*function)(gpointer context); /* or NULL */
    gpointer context;
} PeriodicCall;

typedef struct {
    Sandbox *sandbox;
    const char *folder; /* the working directory, as the command sees it */
    const char *const *command;
    gboolean announces_start; /* the command is a script that begins with SUPERVISE_ANNOUNCEMENT */
    gint64 memory_limit;      /* bytes */
    int process_limit;        /* with threads; 0 for none */
    gint64 deadline;          /* on the monotonic clock */
    void (*on_output)(const char *data, gsize length, gpointer context);
    gpointer context;
    PeriodicCall periodic;
} Supervision;

typedef struct {
    ExitReason kind;
    int status; /* as a shell gives it */
    gint64 peak_memory;
    gint64 run_time; /* microseconds from when the sandbox was set up until the command exited, else 0 */
    LargestProcess largest;
    gboolean below_limit; /* the machine ran out of memory before the command reached its limit */
} ExitInfo;

void exit_info_clear(ExitInfo *exit_info);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ExitInfo, exit_info_clear)

/* Call once, before any thread starts. From then on SIGTERM does not end this process: it cancels the running
 * command and every later one. */
void supervise_prepare(void);
gboolean supervise_is_cancelled(void);

/* Returns once none of the command's processes is left. */
gboolean supervise(const Supervision *supervision, ExitInfo *exit_info, GError **error);
