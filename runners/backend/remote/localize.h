/* Makes a job that was written on the daemon's machine into one of this node. These block. */
#pragma once

#include "matrix/gpu/inventory.h"
#include "runners/backend/remote/job_dir.h"
#include "runners/backend/submission.h"

/* Gives the errand's job the room's folders, with the room's parcel unpacked, and the node's own copy of its
 * toolchain. An error is the node's fault. */
gboolean localize_job(const Submission *submission, const JobDir *job_dir, GError **error);

/* The cards that the cluster granted, which it lists as CUDA_VISIBLE_DEVICES does. NULL is none. */
GpuInventory *localize_find_cards(const JobDir *job_dir, const char *granted);
/* Gives a GPU job its cards from those. If they are as the pool says and yet cannot run the cell's code, sets
 * `unfit` to why instead. */
gboolean localize_cards(const Submission *submission, const GpuInventory *gpu_inventory, char **skip_reason,
                        GError **error);
/* Whether they are all healthy, and what the pool says that they are. */
gboolean localize_check_cards(const Submission *submission, const GpuInventory *gpu_inventory,
                              GError **error);
