/* What a recipe runs: scripts, test steps and the files that they leave. */
#include "matrix/recipe/sections.h"

#include <string.h>

#define MAX_RETRIES 10
#define MAX_GPUS 64

gboolean read_script(const YamlNode *node, gpointer target, GError **error)
{
    if (node_count(node) == 0)
        return node_fail(node, error, "this lists no command; give one, or remove the key");
    g_autoptr(GString) script = g_string_new(NULL);
    for (guint i = 0; i < node_count(node); i++) {
        g_autofree char *command = NULL;
        if (!read_text(node_item(node, i), &command, error))
            return FALSE;
        /* Without this check, bash -e would carry on after the first half of `cmake .. && make` has
         * failed. */
        if (i > 0)
            g_string_append(script, "\n(exit $?)\n");
        g_string_append(script, command);
    }
    *(char **)target = g_strdup(script->str);
    return TRUE;
}

gboolean read_checkout_path(const YamlNode *node, gpointer target, GError **error)
{
    g_autofree char *text = NULL;
    if (!read_text(node, &text, error))
        return FALSE;
    if (strchr(text, '\\'))
        return node_fail(node, error, "\"%s\" holds a backslash; separate folders with /", text);
    if (text[0] == '~' || strchr(text, '$'))
        return node_fail(node, error,
                         "\"%s\" is not expanded; write a path inside the checkout, with * for what varies",
                         text);

    const char *relative = g_str_has_prefix(text, "/src/") ? text + strlen("/src/") : text;
    g_auto(GStrv) names = g_strsplit(relative, "/", -1);
    if (relative[0] == '/' || g_strv_contains((const char *const *)names, ".."))
        return node_fail(node, error,
                         "\"%s\" leaves the checkout; write a relative path with no .., like build/app",
                         text);
    g_autofree char *clean = g_canonicalize_filename(relative, "/");
    if (!clean[1])
        return node_fail(node, error, "\"%s\" is the whole checkout; name a path inside it, like build/app",
                         text);
    *(char **)target = g_strdup(clean + 1);
    return TRUE;
}

gboolean read_checkout_paths(const YamlNode *node, gpointer target, GError **error)
{
    return read_list(node, read_checkout_path, target, error);
}

gboolean read_inputs(const YamlNode *node, gpointer target, GError **error)
{
    if (node_count(node) == 0)
        return node_fail(node, error, "this lists no path; name the step's files, or remove the key");
    return read_checkout_paths(node, target, error);
}

static gboolean read_pattern(const YamlNode *node, gpointer target, GError **error)
{
    if (!read_text(node, target, error))
        return FALSE;
    g_autoptr(GRegex) regex = g_regex_new(node->text, 0, 0, error);
    return regex || node_prefix_error(node, error);
}

static gboolean read_retries(const YamlNode *node, gpointer target, GError **error)
{
    return read_integer(node, 0, MAX_RETRIES, target, error);
}

gboolean read_gpus(const YamlNode *node, gpointer target, GError **error)
{
    return read_integer(node, 1, MAX_GPUS, target, error);
}

static gboolean read_require(const YamlNode *node, gpointer target, GError **error)
{
    return read_choice(node, "require", (const char *[]){"any", "all", "none", NULL}, target, error);
}

static gboolean read_sanitizer(const YamlNode *node, gpointer target, GError **error)
{
    return read_name(node, "sanitizer",
                     (const char *[]){"memcheck", "racecheck", "initcheck", "synccheck", NULL}, target,
                     error);
}

#define TEST_FIELDS                                                                                     \
    FIELD("run", read_script, TestStep, run), FIELD("reports", read_checkout_paths, TestStep, reports), \
        FIELD("retries", read_retries, TestStep, retries), FIELD("pass", read_pattern, TestStep, pass), \
        FIELD("fail", read_pattern, TestStep, fail), FIELD("secrets", read_secrets, TestStep, secrets)

gboolean read_step(const YamlNode *node, const Field *fields, gpointer object, char **run, GError **error)
{
    if (node->kind != NODE_MAPPING)
        return read_script(node, run, error);
    return read_fields(node, fields, object, error) &&
           (*run || node_fail(node, error, "this step has no command; add `run: COMMAND`"));
}

gboolean read_fetch(const YamlNode *node, gpointer recipe, GError **error)
{
    static const Field FIELDS[] = {
        FIELD("run", read_script, Recipe, fetch), FIELD("secrets", read_secrets, Recipe, fetch_secrets), {0}};
    return read_step(node, FIELDS, recipe, &((Recipe *)recipe)->fetch, error);
}

gboolean read_build(const YamlNode *node, gpointer recipe, GError **error)
{
    static const Field FIELDS[] = {
        FIELD("run", read_script, Recipe, build), FIELD("secrets", read_secrets, Recipe, build_secrets), {0}};
    return read_step(node, FIELDS, recipe, &((Recipe *)recipe)->build, error);
}

gboolean read_test(const YamlNode *node, gpointer step, GError **error)
{
    static const char NO_CARD[] = "test runs with no card: use gpu_test";
    static const Field FIELDS[] = {
        TEST_FIELDS,
        MISPLACED("gpus", NO_CARD),
        MISPLACED("require", NO_CARD),
        MISPLACED("model", NO_CARD),
        MISPLACED("sanitizer", NO_CARD),
        MISPLACED("inputs", "test runs beside the build and sees all its files: use gpu_test"),
        {0},
    };
    return read_step(node, FIELDS, step, &((TestStep *)step)->run, error);
}

gboolean read_gpu_test(const YamlNode *node, gpointer step, GError **error)
{
    static const Field FIELDS[] = {
        TEST_FIELDS,
        FIELD("gpus", read_gpus, TestStep, gpus),
        FIELD("require", read_require, TestStep, require),
        FIELD("model", read_text, TestStep, model),
        FIELD("memory", read_size, TestStep, memory),
        FIELD("sanitizer", read_sanitizer, TestStep, sanitizer),
        FIELD("inputs", read_inputs, TestStep, inputs),
        {0},
    };
    return read_step(node, FIELDS, step, &((TestStep *)step)->run, error);
}

static gboolean read_publish_event(const YamlNode *node, gpointer target, GError **error)
{
    return read_name(node, "event",
                     (const char *[]){"push", "tag", "pull_request", "schedule", PUBLISH_ON_MANUAL, NULL},
                     target, error);
}

static gboolean read_publish_events(const YamlNode *node, gpointer target, GError **error)
{
    return read_list(node, read_publish_event, target, error);
}

gboolean read_publish(const YamlNode *node, gpointer target, GError **error)
{
    static const Field FIELDS[] = {
        FIELD("run", read_script, PublishStep, run),
        FIELD("on", read_publish_events, PublishStep, on),
        FIELD("secrets", read_secrets, PublishStep, secrets),
        {0},
    };
    PublishStep *step = target;
    return read_step(node, FIELDS, step, &step->run, error) &&
           (*step->on ||
            node_fail(node, error, "publish names no event; write `publish: {run: COMMAND, on: [tag]}`"));
}

void test_step_clear(TestStep *step)
{
    g_free(step->run);
    g_strfreev(step->reports);
    g_free(step->pass);
    g_free(step->fail);
    g_strfreev(step->secrets);
    g_free(step->model);
    g_free(step->sanitizer);
    g_strfreev(step->inputs);
}
