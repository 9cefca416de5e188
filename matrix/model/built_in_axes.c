#include "matrix/model/built_in_axes.h"

const BuiltInAxis BUILT_IN_AXES[BUILT_IN_COUNT] = {
    {BUILT_IN_CUDA, FALSE, AXIS_CUDA, "CUDA release", "cuda-", "write it like 12.9"},
    {BUILT_IN_COMPILER, FALSE, AXIS_COMPILER, "compiler", "",
     "name gcc or clang with a major version, like gcc-12"},
    {BUILT_IN_CPU, FALSE, AXIS_CPU, "CPU", "", NULL},
    {BUILT_IN_SM, FALSE, AXIS_SM, "GPU architecture", "sm_", "write it like 80, sm_90a or 8.6"},
    {BUILT_IN_DEVICE, TRUE, AXIS_DEVICE, "device compiler", "device=", "it is nvcc or clang"},
};

const BuiltInAxis *built_in_axis_find(const char *name)
{
    for (const BuiltInAxis *axis = BUILT_IN_AXES; axis < BUILT_IN_AXES + BUILT_IN_COUNT; axis++)
        if (g_str_equal(axis->name, name))
            return axis;
    return NULL;
}
