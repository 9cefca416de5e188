#include "matrix/recipe/recipe.h"

#include "matrix/recipe/sections.h"
#include "matrix/recipe/toolkit_components.h"

#include <string.h>

#define MAX_TRIAGE_PATTERNS 256

gboolean skip_field(const YamlNode *node G_GNUC_UNUSED, gpointer target G_GNUC_UNUSED,
                    GError **error G_GNUC_UNUSED)
{
    return TRUE;
}

static gboolean read_component(const YamlNode *node, gpointer target, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(0, NULL, TRUE);
    for (const Component *component = COMPONENTS; component->name; component++)
        g_ptr_array_add(names, (gpointer)component->name);
    return read_name(node, "toolkit component", (const char *const *)names->pdata, target, error);
}

static gboolean read_needs(const YamlNode *node, gpointer target, GError **error)
{
    return read_list(node, read_component, target, error);
}

static gboolean read_verify(const YamlNode *node, gpointer target, GError **error)
{
    static const Field FIELDS[] = {FIELD("ignore", read_checkout_paths, Recipe, verify_ignore), {0}};
    if (node->kind == NODE_LIST)
        return node_fail(node, error,
                         "a list of sources goes under ignore, as in `verify: {ignore: [probes/*]}`");
    return node->kind == NODE_TEXT ? read_boolean(node, &((Recipe *)target)->verify, error)
                                   : read_fields(node, FIELDS, target, error);
}

static gboolean read_limits(const YamlNode *node, gpointer recipe, GError **error)
{
    static const Field FIELDS[] = {
        FIELD("memory", read_size, Recipe, memory_limit),
        FIELD("time", read_duration, Recipe, time_limit),
        {0},
    };
    return read_fields(node, FIELDS, recipe, error);
}

typedef struct {
    char *match;
    int category;
    char *hint;
} RecipeRule;

static gboolean read_category(const YamlNode *node, gpointer target, GError **error)
{
    return read_choice(node, "category", CATEGORY_NAMES, target, error);
}

static gboolean read_rule(const YamlNode *node, TriageRules *rules, GError **error)
{
    static const Field FIELDS[] = {
        FIELD("match", read_text, RecipeRule, match),
        FIELD("category", read_category, RecipeRule, category),
        FIELD("hint", read_text, RecipeRule, hint),
        {0},
    };
    RecipeRule rule = {.category = -1};
    gboolean read = read_fields(node, FIELDS, &rule, error);
    g_autofree char *match = rule.match, *hint = rule.hint;
    if (!read)
        return FALSE;
    if (!match || rule.category < 0)
        return node_fail(node, error, "this rule has no %s; a rule needs a match and a category",
                         match ? "category" : "match");
    return triage_rules_add(rules, match, rule.category, hint, error) ||
           node_prefix_error(node_get(node, "match"), error);
}

static gboolean read_ignored(const YamlNode *node, TriageRules *rules, GError **error)
{
    g_autofree char *pattern = NULL;
    return read_text(node, &pattern, error) &&
           (triage_rules_ignore(rules, pattern, error) || node_prefix_error(node, error));
}

static gboolean read_patterns(const YamlNode *node,
                              gboolean (*read)(const YamlNode *, TriageRules *, GError **),
                              TriageRules *rules, GError **error)
{
    if (node_count(node) > MAX_TRIAGE_PATTERNS)
        return node_fail(node, error, "more than %d patterns, which is the limit", MAX_TRIAGE_PATTERNS);
    for (guint i = 0; i < node_count(node); i++)
        if (!read(node_item(node, i), rules, error))
            return FALSE;
    return TRUE;
}

static gboolean read_rules(const YamlNode *node, gpointer rules, GError **error)
{
    return read_patterns(node, read_rule, rules, error);
}

static gboolean read_ignore(const YamlNode *node, gpointer rules, GError **error)
{
    return read_patterns(node, read_ignored, rules, error);
}

static gboolean read_triage(const YamlNode *node, gpointer recipe, GError **error)
{
    static const Field FIELDS[] = {SECTION("rules", read_rules), SECTION("ignore", read_ignore), {0}};
    return read_fields(node, FIELDS, ((Recipe *)recipe)->triage, error);
}

static const char UNDER_MATRIX[] = "it goes under matrix, indented";

const Field RECIPE_FIELDS[] = {
    SECTION("matrix", read_matrix),
    SECTION("include", read_include),
    SECTION("exclude", read_exclude),
    SECTION("allow_failure", read_allow_failure),
    SECTION("tiers", read_tiers),
    FIELD("paths", read_paths, Recipe, paths),
    FIELD("needs", read_needs, Recipe, needs),
    FIELD("image", read_image, Recipe, image),
    FIELD("packages", read_packages, Recipe, packages),
    FIELD("env", read_env, Recipe, env),
    SECTION("fetch", read_fetch),
    SECTION("build", read_build),
    FIELD("test", read_test, Recipe, test),
    FIELD("gpu_test", read_gpu_test, Recipe, gpu_test),
    FIELD("benchmark", read_benchmark, Recipe, benchmark),
    FIELD("artifacts", read_checkout_paths, Recipe, artifacts),
    FIELD("budgets", read_budgets, Recipe, budgets),
    FIELD("publish", read_publish, Recipe, publish),
    SECTION("verify", read_verify),
    SECTION("limits", read_limits),
    SECTION("triage", read_triage),
    SECTION("overrides", read_overrides),
    MISPLACED(AXIS_CUDA, UNDER_MATRIX),
    MISPLACED(AXIS_COMPILER, UNDER_MATRIX),
    MISPLACED(AXIS_CPU, UNDER_MATRIX),
    MISPLACED(AXIS_SM, UNDER_MATRIX),
    MISPLACED(AXIS_DEVICE, UNDER_MATRIX),
    MISPLACED("vars", UNDER_MATRIX),
    MISPLACED("secrets", "each step names its own, as in `fetch: {run: COMMAND, secrets: [NAME]}`"),
    {0},
};

Recipe *recipe_new(void)
{
    Recipe *recipe = g_rc_box_new(Recipe);
    *recipe = (Recipe){
        .matrix = selector_new(),
        .exclude = g_ptr_array_new_with_free_func((GDestroyNotify)selector_free),
        .include = g_ptr_array_new_with_free_func((GDestroyNotify)axes_free),
        .allow_failure = g_ptr_array_new_with_free_func((GDestroyNotify)selector_free),
        .tiers = g_ptr_array_new_with_free_func((GDestroyNotify)tier_free),
        .paths = g_new0(char *, 1),
        .needs = g_new0(char *, 1),
        .packages = g_new0(char *, 1),
        .env = g_new0(char *, 1),
        .fetch_secrets = g_new0(char *, 1),
        .build_secrets = g_new0(char *, 1),
        .test = {.reports = g_new0(char *, 1), .secrets = g_new0(char *, 1)},
        .gpu_test = {.reports = g_new0(char *, 1), .secrets = g_new0(char *, 1), .gpus = 1},
        .benchmark.step = {.reports = g_new0(char *, 1), .secrets = g_new0(char *, 1), .gpus = 1},
        .publish = {.on = g_new0(char *, 1), .secrets = g_new0(char *, 1)},
        .artifacts = g_new0(char *, 1),
        .budgets = g_ptr_array_new_with_free_func((GDestroyNotify)budget_free),
        .verify = TRUE,
        .verify_ignore = g_new0(char *, 1),
        .triage = triage_rules_new(),
        .overrides = g_ptr_array_new_with_free_func((GDestroyNotify)override_free),
        .override_indexes = g_ptr_array_new_with_free_func((GDestroyNotify)override_index_free),
        .warnings = g_ptr_array_new_with_free_func(g_free),
    };
    return recipe;
}

Recipe *recipe_parse(const char *name, const char *text, gsize length, GError **error)
{
    g_autoptr(Recipe) recipe = recipe_new();
    const YamlDocument *document = recipe->document = document_parse(name, text, length, error);
    if (!document || !read_fields(document->root, RECIPE_FIELDS, recipe, error))
        return NULL;
    if (!recipe->build) {
        node_fail(document->root, error, "the recipe has no build step; add one, like `build: make`");
        return NULL;
    }
    return check_variables_are_set(recipe, error) ? g_steal_pointer(&recipe) : NULL;
}

static void recipe_clear(Recipe *recipe)
{
    if (recipe->whole) {
        recipe_free(recipe->whole);
        return;
    }
    selector_free(recipe->matrix);
    g_ptr_array_unref(recipe->exclude);
    g_ptr_array_unref(recipe->include);
    g_ptr_array_unref(recipe->allow_failure);
    g_ptr_array_unref(recipe->tiers);
    g_strfreev(recipe->paths);
    g_strfreev(recipe->needs);
    g_free(recipe->image.from);
    g_free(recipe->image.setup);
    g_strfreev(recipe->packages);
    g_strfreev(recipe->env);
    g_free(recipe->fetch);
    g_free(recipe->build);
    g_strfreev(recipe->fetch_secrets);
    g_strfreev(recipe->build_secrets);
    test_step_clear(&recipe->test);
    test_step_clear(&recipe->gpu_test);
    test_step_clear(&recipe->benchmark.step);
    g_free(recipe->publish.run);
    g_strfreev(recipe->publish.on);
    g_strfreev(recipe->publish.secrets);
    g_strfreev(recipe->artifacts);
    g_ptr_array_unref(recipe->budgets);
    g_strfreev(recipe->verify_ignore);
    triage_rules_free(recipe->triage);
    g_ptr_array_unref(recipe->overrides);
    g_ptr_array_unref(recipe->override_indexes);
    g_ptr_array_unref(recipe->warnings);
    document_free(recipe->document);
}

void recipe_free(Recipe *recipe)
{
    if (recipe)
        g_rc_box_release_full(recipe, (GDestroyNotify)recipe_clear);
}
