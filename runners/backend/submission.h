/* A job, with where it is to run and what it needs there. */
#pragma once

#include "runners/backend/pool.h"
#include "runners/job/job.h"

typedef struct {
    Pool *pool;              /* NULL for this machine, which needs nothing but the job */
    Job *job;                /* NULL for a trial, which a node answers with facts about itself */
    SandboxSettings sandbox; /* for a trial */
    int cards;
    gint64 memory; /* bytes, for its steps */
    GStrv avoid;   /* nodes that have let it down, or NULL */

    char *lock; /* the text of the lock file that picks the toolchain, or NULL to pick by name */
    gboolean install;
    char *conda_channel, *nvidia_mirror;
} Submission;

/* What to ask of a cluster, with room for Heddle's own work. */
gint64 submission_bytes(const Submission *submission);
gint64 submission_seconds(const Submission *submission);

/* Only for one that has a pool. */
json_t *submission_to_json(const Submission *submission);
Submission *submission_from_json(const json_t *json);
void submission_free(Submission *submission);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Submission, submission_free)
