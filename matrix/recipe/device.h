/* The device axis. A recipe that does not name it may have a var called device, which chooses nothing. */
#pragma once

#include "matrix/model/device_compiler.h"
#include "matrix/recipe/recipe.h"

DeviceCompiler recipe_device_compiler(const Recipe *recipe, const Axes *axes);

/* Whether a cell with `cuda: none` lacks this axis. */
gboolean axis_needs_cuda(const Recipe *recipe, const char *axis);

/* Fails unless the node, or each item of a list, is a value of the device axis. */
gboolean check_device_values(const YamlNode *node, GError **error);
