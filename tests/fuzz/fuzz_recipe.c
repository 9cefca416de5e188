/* A text is refused with its place, or else can be planned, on a machine with one toolchain. */
#include "tests/fuzz/fuzz.h"

#include "matrix/model/each.h"
#include "matrix/plan/plan.h"

static const Inventory *machine(void)
{
    static Inventory *inventory;
    if (!inventory) {
        g_autoptr(json_t) json =
            json_pack("{ss ss ss s[{ss s[sss]}] s[{ss ss si}]}", "cpu", "x86_64", "default_cuda", "12.9",
                      "default_compiler", "gcc-12", "toolkits", "release", "12.9", "archs", "60", "80", "90a",
                      "compilers", "name", "gcc-12", "cpu", "x86_64", "major", 12);
        inventory = inventory_from_json(json);
    }
    return inventory;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Recipe) recipe = recipe_parse(RECIPE_FILE, (const char *)data, size, &error);
    if (!recipe) {
        g_assert(g_str_has_prefix(error->message, RECIPE_FILE ":"));
        return 0;
    }
    g_assert(recipe->build && !error);
    g_autoptr(Plan) plan = plan_make(recipe, machine(), plan_tier_for_event(recipe, "push"), NULL, &error);
    g_assert(plan ? plan->cells->len + plan->left_out->len <= RECIPE_MAX_CELLS : error != NULL);
    for (guint i = 0; plan && i < MIN(plan->cells->len, 8); i++) {
        const Axes *axes = ((const Cell *)plan->cells->pdata[i])->axes;
        g_autoptr(Recipe) own = recipe_for_cell(recipe, axes);
        g_autoptr(GPtrArray) applied = recipe_applied_overrides(own);
        EACH (const Override, override, recipe->overrides)
            g_assert(selector_matches(override->where, axes) == g_ptr_array_find(applied, override, NULL));
        g_free(recipe_settings_hash(own));
    }
    return 0;
}
