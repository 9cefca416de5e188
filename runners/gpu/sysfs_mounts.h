/* Mounts the part of /sys that a GPU step sees: only what the driver and common libraries read. The rest of
 * /sys holds serial numbers and addresses, and shows the machine's other devices. */
#pragma once

#include "runners/sandbox/sandbox.h"

/* Whether the kernel has loaded the modules that CUDA needs. This checks the same files as libcuda. */
gboolean sysfs_has_driver_modules(void);
/* `cards` are the leased Cards. `folder` is a new folder for the files that Heddle generates, and must last
 * as long as the sandbox. */
gboolean sysfs_mounts_add(Sandbox *sandbox, const GPtrArray *cards, const char *folder, GError **error);
