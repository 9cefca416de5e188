/* Runs Slurm's client programs. From this process's environment they get only the variables that they need to
 * find Slurm. */
#pragma once

#include "matrix/model/json_codec.h"

/* The caller frees it. */
GStrv slurm_environment(void);

/* A line of squeue. */
typedef struct {
    char *id, *name;
    char *state;  /* "PENDING", "NODE_FAIL" */
    char *node;   /* "" if the job has had no node */
    char *reason; /* "Resources" */
} SlurmJob;

void slurm_job_free(SlurmJob *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SlurmJob, slurm_job_free)

/* This user's latest job of that name. NULL if Slurm remembers none, or cannot be asked. Blocks. */
SlurmJob *slurm_find(const char *name);

/* The error that a client program printed, as one line. The caller frees it. */
char *slurm_error_text(const char *output);

#define ROLE_SQUEUE "_squeue"
/* The worker for ROLE_SQUEUE. It cancels the jobs in "cancel", and answers with the "jobs" whose names start
 * with "prefix", or with an "error". */
json_t *slurm_answer_queue_poll(const json_t *request);
