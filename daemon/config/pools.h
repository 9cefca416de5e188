/* Reads the `pools` section of config.yml. */
#pragma once

#include "matrix/yaml/fields.h"

FieldReader read_pools; /* adds Pools to a GPtrArray * */
