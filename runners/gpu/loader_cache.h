/* Tells an image's dynamic loader where the driver is. A step that sets its own LD_LIBRARY_PATH, or clears
 * its environment, then still finds the driver, as it does on the machine's own system. */
#pragma once

#include "runners/sandbox/sandbox.h"

/* Has the image's ldconfig write `file`, with the sandbox's `folder` ahead of the image's own, and mounts it
 * as /etc/ld.so.cache. An image whose ldconfig is missing or fails keeps its cache. */
void loader_cache_add_folder(Sandbox *sandbox, const char *folder, const char *file);
