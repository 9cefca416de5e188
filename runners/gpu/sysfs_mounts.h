/* The part of /sys that a GPU step sees: what the driver and common libraries read, and no more. The rest
 * holds serial numbers and addresses, and tells of the machine's other devices. */
#pragma once

#include "runners/sandbox/sandbox.h"

/* Whether the kernel has loaded the modules that CUDA needs, as libcuda finds that out. */
gboolean sysfs_has_driver_modules(void);
/* `cards` are the leased Cards. `folder` is a new one for the files that Heddle makes up, which must last as
 * long as the sandbox. */
gboolean sysfs_mounts_add(Sandbox *sandbox, const GPtrArray *cards, const char *folder, GError **error);
