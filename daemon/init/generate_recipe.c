#include "daemon/init/generate_recipe.h"

#include "daemon/init/step_commands.h"
#include "matrix/model/each.h"
#include "matrix/plan/axis_defaults.h"
#include "matrix/plan/compat.h"
#include "matrix/recipe/toolkit_components.h"

#include <string.h>

#define MOST_TOOLKITS 3

static void append_list(GString *yaml, const char *key, const GPtrArray *values)
{
    g_string_append_printf(yaml, "%s: [", key);
    for (guint i = 0; i < values->len; i++)
        g_string_append_printf(yaml, "%s%s", i ? ", " : "", (const char *)values->pdata[i]);
    g_string_append(yaml, "]\n");
}

static void append_script(GString *yaml, const char *indent, const char *key, const char *script)
{
    g_auto(GStrv) lines = g_strsplit(script, "\n", -1);
    if (!lines[1]) {
        g_string_append_printf(yaml, "%s%s: %s\n", indent, key, script);
        return;
    }
    g_string_append_printf(yaml, "%s%s: |\n", indent, key);
    for (char **line = lines; *line; line++)
        g_string_append_printf(yaml, "%s  %s\n", indent, *line);
}

static GPtrArray *find_needs(const DetectedProject *detected)
{
    /* PyTorch's CUDA context header includes the headers of these three libraries. */
    gboolean torch_context = set_matches(detected->headers, "^ATen/cuda/");
    const char *const torch_needs[] = {"cublas", "cusolver", "cusparse", NULL};

    GPtrArray *needs = g_ptr_array_new();
    for (const Component *component = COMPONENTS; component->name; component++) {
        g_autofree char *included = g_strdup_printf("^(%s)$", component->includes);
        g_autofree char *linked = g_strdup_printf("(?i)(CUDA::|\\s-l)%s", component->name);
        if (set_matches(detected->headers, included) || text_matches(detected->build_files->str, linked) ||
            (torch_context && g_strv_contains(torch_needs, component->name)))
            g_ptr_array_add(needs, (gpointer)component->name);
    }
    return needs;
}

static gboolean toolkit_suits(const Toolkit *toolkit, const StepCommands *steps)
{
    g_auto(GStrv) pinned = g_strsplit(steps->pinned_sm ? steps->pinned_sm : "", "+", -1);
    for (char **sm = pinned; *sm; sm++)
        if (!compat_can_target(toolkit, *sm))
            return FALSE;
    return !steps->cuda_major || g_str_has_prefix(toolkit->release, steps->cuda_major);
}

static gboolean toolkit_has(const Toolkit *toolkit, const GPtrArray *needs)
{
    EACH (const char, need, needs)
        if (!g_strv_contains((const char *const *)toolkit->components, need))
            return FALSE;
    return TRUE;
}

/* Returns the newest toolkits that suit the project. If some of the suitable toolkits have all the components
 * in `needs`, only those are considered. */
static GPtrArray *choose_toolkits(const Inventory *inventory, const StepCommands *steps,
                                  const GPtrArray *needs)
{
    GPtrArray *chosen = g_ptr_array_new();
    for (int lenient = 0; lenient <= 1 && chosen->len == 0; lenient++)
        EACH (Toolkit, toolkit, inventory->toolkits)
            if (toolkit_suits(toolkit, steps) && (lenient || toolkit_has(toolkit, needs)))
                g_ptr_array_add(chosen, toolkit);
    if (chosen->len > MOST_TOOLKITS)
        g_ptr_array_remove_range(chosen, 0, chosen->len - MOST_TOOLKITS);
    return chosen;
}

static gboolean all_can_use(const GPtrArray *toolkits, const char *compiler)
{
    EACH (const Toolkit, toolkit, toolkits)
        if (!compat_can_use(toolkit, compiler))
            return FALSE;
    return TRUE;
}

/* Lists only one compiler: the default for the oldest toolkit. Many projects build with no other compiler,
 * and a first run should show that the recipe works. */
static void append_compilers(GString *yaml, const Inventory *inventory, const GPtrArray *toolkits)
{
    g_autofree char *chosen =
        axis_defaults_compiler(inventory, toolkits->len ? toolkits->pdata[0] : NULL, inventory->cpu);
    g_string_append_printf(yaml, "  compiler: [%s]", chosen);
    const char *separator = "  # also on this machine: ";
    EACH (const Compiler, compiler, inventory->compilers) {
        if (!g_str_equal(compiler->cpu, inventory->cpu) || g_str_equal(compiler->name, chosen) ||
            !all_can_use(toolkits, compiler->name))
            continue;
        g_string_append_printf(yaml, "%s%s", separator, compiler->name);
        separator = ", ";
    }
    g_string_append_c(yaml, '\n');
}

static void append_architectures(GString *yaml, const Inventory *inventory, const StepCommands *steps)
{
    if (steps->pinned_sm) {
        g_string_append_printf(yaml,
                               "  # The project's own choice. To build others, have it follow $CUDAARCHS or "
                               "$NVCC_GENCODE.\n  sm: [%s]\n",
                               steps->pinned_sm);
        return;
    }
    const char *card = inventory->default_sm;
    gboolean listed = !card || g_str_equal(card, "80") || g_str_equal(card, "90");
    g_string_append_printf(yaml, "  sm: [%s%s80, 90]\n", listed ? "" : card, listed ? "" : ", ");
}

static void append_matrix(GString *yaml, const Inventory *inventory, const StepCommands *steps,
                          const GPtrArray *needs)
{
    g_autoptr(GPtrArray) toolkits = choose_toolkits(inventory, steps, needs), releases = g_ptr_array_new();
    EACH (const Toolkit, toolkit, toolkits)
        g_ptr_array_add(releases, toolkit->release);
    if (releases->len == 0)
        g_ptr_array_add(releases, SUGGESTED_CUDA);
    g_string_append(yaml, "matrix:\n");
    append_list(yaml, "  cuda", releases);
    append_compilers(yaml, inventory, toolkits);
    append_architectures(yaml, inventory, steps);
}

static void append_test(GString *yaml, const StepCommands *steps, gboolean on_card,
                        const Inventory *inventory)
{
    g_string_append(yaml, on_card ? "gpu_test:  # tests that need no card go under `test`\n" : "test:\n");
    append_script(yaml, "  ", "run", steps->test);
    if (steps->report)
        g_string_append_printf(yaml, "  reports: [%s]\n", steps->report);
    if (on_card && !inventory->default_sm)
        g_string_append(yaml,
                        "  require: none  # this machine has no card; remove this line to insist on one\n");
}

char *generate_recipe(const DetectedProject *detected, const Inventory *inventory, const Config *config)
{
    g_autoptr(StepCommands) steps = step_commands_new(detected, inventory, config);
    g_autoptr(GPtrArray) needs = find_needs(detected);

    GString *yaml =
        g_string_new("# `heddle plan` lists this recipe's cells, and `heddle run` builds them.\n");
    append_matrix(yaml, inventory, steps, needs);
    if (needs->len)
        append_list(yaml, "needs", needs);
    if (steps->packages->len)
        append_list(yaml, "packages", steps->packages);
    if (steps->append_gencode)
        g_string_append(
            yaml, "env:\n  NVCC_APPEND_FLAGS: $NVCC_GENCODE  # the build names no architecture itself\n");
    if (steps->fetch)
        append_script(yaml, "", "fetch", steps->fetch);
    if (steps->caveat)
        g_string_append_printf(yaml, "# %s\n", steps->caveat);
    append_script(yaml, "", "build", steps->build);
    if (steps->test)
        append_test(yaml, steps, detected->uses_card, inventory);
    return g_string_free(yaml, FALSE);
}
