/* Hashes what the fetch step changed in a seed. There are two hashes, because a wrong answer costs
 * differently:
 * - The reuse of a cell must notice whatever a step could read, or a green cell might not be true.
 * - The manifest must not take two runs of one download for different inputs, or no test could be seen to be
 *   flaky. So its hash leaves out what only records the run, such as logs and time stamps. */
#pragma once

#include "runners/job/job.h"

/* A member is NULL if it is not known. */
typedef struct {
    char *readable; /* all that a step can read of what fetch left */
    char *fetched;  /* see CellInputs for these two */
    char *fetch_inputs;
} FetchHashes;

void fetch_hashes_clear(FetchHashes *hashes);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FetchHashes, fetch_hashes_clear)

/* The state of a seed's files before the fetch step. */
typedef struct FetchSnapshot FetchSnapshot;

FetchSnapshot *fetch_snapshot_take(const char *seed);
void fetch_snapshot_free(FetchSnapshot *snapshot);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FetchSnapshot, fetch_snapshot_free)

/* Call it after the step. It reads each file that the step changed or read, and stores the hashes in the
 * seed. It stores none if the job is stopped, or that takes longer than a step may. */
void fetch_hash_record(FetchSnapshot *snapshot, const Job *job);
/* What fetch_hash_record stored in the seed. */
FetchHashes fetch_hash_read(const char *seed);
