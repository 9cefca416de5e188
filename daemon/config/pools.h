/* Reads the `pools` section of config.yml. */
#pragma once

#include "matrix/yaml/fields.h"

FieldReader read_pools; /* adds Pools to a GPtrArray * */
/* Refuses a pool's `cache` that steps could read. `node` is the one that the pools were read from. */
gboolean pools_check_caches(const YamlNode *node, const GPtrArray *pools, GStrv mounts, GError **error);
