/* A submission is a job together with where it is to run and what it needs there. */
#pragma once

#include "runners/backend/pool.h"
#include "runners/job/job.h"

typedef struct {
    Pool *pool;              /* NULL for this machine, which needs nothing but the job */
    Job *job;                /* NULL for a node check, which a node answers with facts about itself */
    SandboxSettings sandbox; /* for a node check */
    int cards;
    gint64 memory; /* bytes, for the job's steps */
    GStrv avoid;   /* nodes to avoid because they failed the job, or NULL */

    char *lock; /* the text of the lock file that picks the toolchain, or NULL to pick by name */
    gboolean install;
    char *conda_channel, *nvidia_mirror;
    json_t *images; /* ImageSettings; NULL for a node check */
} Submission;

/* The memory and time to request from a cluster, with a margin for Heddle's own work. */
gint64 submission_bytes(const Submission *submission);
gint64 submission_seconds(const Submission *submission);

/* Only for a submission that has a pool. */
json_t *submission_to_json(const Submission *submission);
Submission *submission_from_json(const json_t *json);
void submission_free(Submission *submission);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Submission, submission_free)
