/* Tries what the kernel lets a sandbox do here. */
#pragma once

#include <glib.h>

/* Whether a sandbox can be made here. The error says why not, and what to do. */
gboolean sandbox_check(GError **error);
