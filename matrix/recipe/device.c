#include "matrix/recipe/device.h"

#include "matrix/model/built_in_axes.h"
#include "matrix/recipe/sections.h"

DeviceCompiler recipe_device_compiler(const Recipe *recipe, const Axes *axes)
{
    const char *value = recipe->has_device_axis ? axes_get(axes, AXIS_DEVICE) : NULL;
    if (!value)
        return DEVICE_COMPILER_UNNAMED;
    return g_str_equal(value, DEVICE_CLANG) ? DEVICE_COMPILER_CLANG : DEVICE_COMPILER_NVCC;
}

gboolean axis_needs_cuda(const Recipe *recipe, const char *axis)
{
    return g_str_equal(axis, AXIS_SM) || (recipe->has_device_axis && g_str_equal(axis, AXIS_DEVICE));
}

gboolean check_device_values(const YamlNode *node, GError **error)
{
    const BuiltInAxis *axis = &BUILT_IN_AXES[BUILT_IN_DEVICE];
    for (guint i = 0; i < node_count(node); i++) {
        const YamlNode *item = node_item(node, i);
        if (!node_expect(item, NODE_TEXT, error))
            return FALSE;
        if (g_str_equal(item->text, DEVICE_NVCC) || g_str_equal(item->text, DEVICE_CLANG))
            continue;
        return node_fail(item, error, "unknown %s \"%s\"; %s, %s", axis->noun, item->text, axis->advice,
                         g_str_has_prefix(item->text, DEVICE_CLANG)
                             ? "and clang's version goes under compiler"
                             : "and an axis of the project's own goes under vars");
    }
    return TRUE;
}
