/* Reads and adjusts a conda prefix that was just made. */
#pragma once

#include "matrix/model/json_codec.h"

/* The prefix's packages as {"SUBDIR/FILE": SHA256}. */
json_t *conda_prefix_files(const char *prefix, GError **error);
/* Writes `mount` wherever conda wrote the prefix's own path. `mount` must not be longer than that path. */
gboolean conda_prefix_relocate(const char *prefix, const char *mount, GError **error);
/* Links a cross compiler's run-time libraries into its sysroot, where qemu looks for them. */
gboolean conda_prefix_complete_sysroot(const char *prefix, const char *cpu, GError **error);
