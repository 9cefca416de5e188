/* Adapts a job that was made on the daemon's machine to this node's folders, toolchains and cards. These
 * functions block. */
#pragma once

#include "matrix/gpu/inventory.h"
#include "runners/backend/remote/job_dir.h"
#include "runners/backend/submission.h"

/* Points the submission's job at the folders of `job_dir`, unpacks the input archive there, and gives the job
 * the node's own copy of its toolchain. An error is the node's fault. */
gboolean localize_job(const Submission *submission, const JobDir *job_dir, GError **error);

/* The cards that the cluster granted. `granted` lists them as CUDA_VISIBLE_DEVICES does; NULL means no
 * cards. */
GpuInventory *localize_find_cards(const JobDir *job_dir, const char *granted);
/* Chooses a GPU job's cards from the granted cards. If they match the pool's description but cannot run the
 * cell's code, sets `skip_reason` instead. */
gboolean localize_cards(const Submission *submission, const GpuInventory *gpu_inventory, char **skip_reason,
                        GError **error);
/* Whether all granted cards are healthy and match the pool's description. */
gboolean localize_check_cards(const Submission *submission, const GpuInventory *gpu_inventory,
                              GError **error);
