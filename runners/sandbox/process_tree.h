/* Measures and kills the descendants of this process. This process must be a subreaper, so that an orphaned
 * process stays its descendant. */
#pragma once

#include <glib.h>

/* The process that holds the most memory. */
typedef struct {
    int pid;
    char *name;
    char *source; /* the file that it, or the compiler driver above it, was given; or NULL */
    gint64 bytes;
} LargestProcess;

void largest_process_clear(LargestProcess *largest);

typedef struct {
    gint64 bytes; /* not counting mapped files */
    gint64 threads;
} ProcessTotals;

/* Returns the totals of all descendants. Updates `largest` if a process now holds more memory. */
ProcessTotals process_tree_measure(LargestProcess *largest);

void process_tree_visit(void (*visit)(int pid, const char *name, gpointer context), gpointer context);

/* Kills all descendants, and returns when the last is gone. */
void process_tree_kill_all(void);
