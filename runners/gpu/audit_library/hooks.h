/* What the audit library does around each driver function that it observes. */
#pragma once

#include "runners/gpu/audit_library/wrappers.h"

/* Returns the address that a program should call for the driver's function of this name: `real`, or a
 * wrapper. The name may have a version, and `_ptsz` or `_ptds`. */
void *hooks_wrap(const Driver *driver, const char *name, void *real, bool per_thread_stream);
