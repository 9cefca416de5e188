/* Tests what the kernel lets a sandbox do on this machine. */
#pragma once

#include <glib.h>

/* Whether a sandbox can be made here. The error says why not, and what to do. */
gboolean sandbox_check(GError **error);
/* Whether a step can make namespaces of its own, as the shim does for each compile if it can. */
gboolean sandbox_allows_namespaces(void);
/* Whether the shim can observe a compile's files: it needs a seccomp listener, and to read its child's
 * memory. */
gboolean sandbox_allows_observing(void);
