#include "runners/toolchain/image_probe.h"

#include "matrix/model/error.h"
#include "runners/sandbox/host_program.h"
#include "runners/toolchain/image_search.h"
#include "runners/toolchain/platform.h"
#include "runners/toolchain/probe_cache.h"

#include <unistd.h>

#define PROBE_SECONDS 300
#define PROGRAM_MOUNT "/opt/heddle/host"

static void set_up_child(gpointer sandbox)
{
    sandbox_pass_filter(sandbox);
    alarm(PROBE_SECONDS);
}

static GStrv make_command(Sandbox *sandbox)
{
    static const char *const PASSED[] = {"CUDA_HOME=", "CUDA_PATH=", "CONDA_PREFIX="};
    const RootFs *root = sandbox_root(sandbox);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_autofree char *path = g_strconcat("PATH=", root->path, NULL);
    g_strv_builder_add_many(words, "/usr/bin/env", path, NULL);
    for (char *const *variable = root->environment; variable && *variable; variable++)
        for (gsize i = 0; i < G_N_ELEMENTS(PASSED); i++)
            if (g_str_has_prefix(*variable, PASSED[i]))
                g_strv_builder_add(words, *variable);
    g_autofree char *heddle = g_file_read_link("/proc/self/exe", NULL);
    g_auto(GStrv) program = host_program_mount(sandbox, heddle, PROGRAM_MOUNT);
    g_strv_builder_addv(words, (const char **)program);
    g_strv_builder_add(words, ROLE_IMAGE_SEARCH);
    return g_strv_builder_end(words);
}

static json_t *ask(const RootFs *root, GError **error)
{
    const SandboxSettings bare = {.enabled = TRUE};
    g_autoptr(Sandbox) sandbox = sandbox_new_in(&bare, root);
    g_auto(GStrv) command = make_command(sandbox), environment = sandbox_outer_environment();
    g_auto(GStrv) line = sandbox_wrap(sandbox, IMAGE_SEARCH_SCRATCH, (const char *const *)command, error);
    g_autofree char *output = NULL, *complaint = NULL;
    int status = 0;
    if (!line || !g_spawn_sync("/", line, environment, G_SPAWN_SEARCH_PATH, set_up_child, sandbox, &output,
                               &complaint, &status, error))
        return NULL;
    g_autoptr(json_t) answer = status == 0 ? json_loads(output, 0, NULL) : NULL;
    if (peek_text(answer, "cpu"))
        return g_steal_pointer(&answer);
    g_autofree char *said = g_utf8_make_valid(g_strstrip(complaint), -1);
    heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "no program starts in it (%.300s)",
                *said ? said : "no reason was given");
    return NULL;
}

/* The image's programs could have forged the answer, so only what is well formed is kept. */

static gboolean has_form(const char *pattern, const char *text)
{
    return text && g_regex_match_simple(pattern, text, G_REGEX_RAW, 0);
}

static gboolean is_resolved(const RootFs *root, const char *folder, const char *part)
{
    g_autofree char *path = folder && part ? g_build_filename(folder, part, NULL) : NULL;
    g_autofree char *real = path ? root_fs_resolve(root, path) : NULL;
    return real && g_str_equal(real, path);
}

static gboolean accept_toolkit(const RootFs *root, Toolkit *toolkit)
{
    static const char PART[] = "^(targets/[\\w-]+/)?(include|lib|lib64)\\z";
    g_autofree char *name = g_strconcat("cuda-", toolkit->release, NULL);
    if (!has_form("^\\d{1,2}\\.\\d{1,2}\\z", toolkit->release) || g_strcmp0(toolkit->name, name) != 0 ||
        !toolkit->version || !is_resolved(root, toolkit->root, "bin") ||
        !has_form(PART, toolkit->include_dir) || !has_form(PART, toolkit->lib_dir) || !*toolkit->archs)
        return FALSE;
    for (GStrv sm = toolkit->archs; *sm; sm++)
        if (!has_form("^\\d{2,3}[af]?\\z", *sm))
            return FALSE;
    g_autofree char *inside = toolkit->root;
    toolkit->root = g_strconcat(root->folder, inside, NULL);
    g_clear_pointer(&toolkit->cross_dir, g_free);
    return toolkit->of_image = TRUE;
}

static gboolean accept_compiler(Compiler *compiler)
{
    return compiler->of_image = has_form("^(gcc|clang)-[1-9]\\d?\\z", compiler->name) &&
                                g_strcmp0(compiler->cpu, platform_native()->cpu) == 0 && compiler->version &&
                                !compiler->root && has_form("^/", compiler->cc) &&
                                has_form("^/", compiler->cxx) && has_form("^/", compiler->binutils);
}

static Inventory *accept_answer(const RootFs *root, const json_t *answer)
{
    g_autoptr(json_t) plain = json_pack("{ss}", "cpu", platform_native()->cpu);
    static const char *const KEPT[] = {"toolkits", "compilers", "default_compiler", "host_tools",
                                       "image_cuda"};
    for (gsize i = 0; i < G_N_ELEMENTS(KEPT); i++)
        json_object_set(plain, KEPT[i], json_object_get(answer, KEPT[i]));
    Inventory *found = inventory_from_json(plain);
    for (guint i = found->toolkits->len; i-- > 0;)
        if (!accept_toolkit(root, found->toolkits->pdata[i]))
            g_ptr_array_remove_index(found->toolkits, i);
    for (guint i = found->compilers->len; i-- > 0;)
        if (!accept_compiler(found->compilers->pdata[i]))
            g_ptr_array_remove_index(found->compilers, i);
    if (found->toolkits->len > 0)
        found->default_cuda = g_strdup(((const Toolkit *)found->toolkits->pdata[0])->release);
    if (!inventory_find_compiler(found, found->default_compiler, found->cpu))
        g_clear_pointer(&found->default_compiler, g_free);
    return found;
}

static gboolean check_programs(const RootFs *root, GError **error)
{
    static const char *const NEEDED[] = {"/bin/bash", "/bin/sh", "/usr/bin/env"};
    for (gsize i = 0; i < G_N_ELEMENTS(NEEDED); i++) {
        g_autofree char *real = root_fs_resolve(root, NEEDED[i]);
        if (!real)
            return heddle_fail(
                error, HEDDLE_ERROR_RECIPE,
                "it has no %s, which every step needs; use an image of a distribution with glibc", NEEDED[i]);
    }
    return TRUE;
}

Inventory *image_probe(const ToolchainSettings *settings, const Image *image, GError **error)
{
    const RootFs root = root_fs_of_image(image->root, image->environment);
    g_autofree char *cache_key =
        probe_cache_key("image", (const char *[]){image->root, "/proc/self/exe", NULL});
    g_autoptr(json_t) answer = probe_cache_lookup(settings->folder, cache_key);
    if (!answer && check_programs(&root, error) && (answer = ask(&root, error)))
        probe_cache_store(settings->folder, cache_key, answer);
    if (!answer)
        g_prefix_error(error, "The image %s cannot be used: ", image->reference);
    return answer ? accept_answer(&root, answer) : NULL;
}
