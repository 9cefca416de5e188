/* Slurm's client programs. They get nothing of this process's environment but how to find Slurm. */
#pragma once

#include "matrix/model/json_codec.h"

/* The caller frees it. */
GStrv slurm_environment(void);

/* A line of squeue. */
typedef struct {
    char *id, *name;
    char *state;  /* "PENDING", "NODE_FAIL" */
    char *node;   /* "" if it has had none */
    char *reason; /* "Resources" */
} SlurmJob;

void slurm_job_free(SlurmJob *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SlurmJob, slurm_job_free)

/* This user's latest job of that name. NULL if Slurm remembers none, or cannot be asked. Blocks. */
SlurmJob *slurm_find(const char *name);

/* What a client said was wrong, as one line. The caller frees it. */
char *slurm_error_text(const char *output);

#define ROLE_SQUEUE "_squeue"
/* That role: cancels the jobs in "cancel", and answers with the "jobs" whose names start with "prefix", or
 * with an "error". */
json_t *slurm_answer_queue_poll(const json_t *request);
