/* The processes below this one. It must be a subreaper, so that none can slip away by being orphaned. */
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

/* What they hold together. Replaces `hog` by a bigger one. */
ProcessTotals process_tree_measure(LargestProcess *largest);

/* Kills them all, and returns when the last is gone. */
void process_tree_kill_all(void);
