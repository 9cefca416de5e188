#include "runners/job/env/hide_host_cuda.h"

#include "runners/job/env/package_env.h"
#include "runners/job/env/wrapper_dir.h"
#include "runners/job/workspace.h"
#include "runners/system/fs.h"
#include "runners/toolchain/toolchains.h"

/* Distributions put a toolkit's headers where every compiler finds them. A cell would then pass with a header
 * that its own toolkit has dropped. */
static const char TOOLKIT_HEADERS[] = "^(cub|thrust|crt|nv|nvtx3|cuda|cooperative_groups|"
                                      "(cuda|cu(blas|fft|file|pti|rand|solver|sparse)|npp|nv(ToolsExt|rtc|"
                                      "jpeg|JitLink|ml|vm|blas)|texture_|surface_)\\w*\\.h)$";

gboolean hide_host_cuda_covers(const char *name)
{
    g_autofree char *top = g_strndup(name, strcspn(name, "/")), *as_header = g_strconcat(name, ".h", NULL);
    return g_regex_match_simple(TOOLKIT_HEADERS, top, G_REGEX_RAW, 0) ||
           g_regex_match_simple(TOOLKIT_HEADERS, as_header, G_REGEX_RAW, 0);
}

static void hide_nvcc(const CellEnv *env, const char *shim, const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autofree char *real = sandbox_resolve(env->sandbox, path);
    g_autofree char *outside =
        real && g_str_has_suffix(real, "/nvcc") ? sandbox_locate(env->sandbox, real) : NULL;
    if (outside && g_file_test(outside, G_FILE_TEST_IS_REGULAR))
        sandbox_mount(env->sandbox, MOUNT_READ_ONLY, shim, real);
}

/* An image's variables, and its ld.so.cache, lead to the headers and libraries of its toolkits. */
static void hide_toolkits_of_image(const CellEnv *env)
{
    for (GStrv path = env->job->inventory->image_cuda; *path; path++) {
        g_autofree char *real = sandbox_resolve(env->sandbox, *path);
        g_autofree char *outside = real ? sandbox_locate(env->sandbox, real) : NULL;
        if (outside && g_file_test(outside, G_FILE_TEST_IS_DIR) && !g_str_equal(real, env->paths.cuda) &&
            !(env->toolkit && fs_contains(outside, env->toolkit->root)))
            sandbox_add_mount_folder(env->sandbox, real);
    }
}

/* Makefiles search for nvcc, so mount the shim over every nvcc that a step can see. */
static void hide_nvccs(const CellEnv *env, const char *shim)
{
    const Inventory *inventory = env->job->inventory;
    g_auto(GStrv) found = inventory->image ? g_strdupv(inventory->image_cuda) : toolchains_find_every_nvcc();
    for (GStrv nvcc = found; *nvcc; nvcc++)
        hide_nvcc(env, shim, *nvcc, NULL);
    for (GStrv folder = env->job->sandbox.path; folder && *folder; folder++)
        hide_nvcc(env, shim, *folder, "nvcc");
    for (GStrv folder = env->job->sandbox.mounts; folder && *folder; folder++)
        hide_nvcc(env, shim, *folder, "bin/nvcc");
    package_env_cover_toolkit(env, shim);
}

/* A mount cannot remove a header. It can replace the header with an #include_next, which makes the compiler
 * search further. */
static gboolean hide_header(const CellEnv *env, const char *folder, const char *name, GError **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autofree char *real = sandbox_resolve(env->sandbox, path);
    g_autofree char *outside = real ? sandbox_locate(env->sandbox, real) : NULL;
    if (!outside)
        return TRUE;
    g_autofree char *in_wrapper_dir = g_strconcat("stray-", name, NULL);
    g_autofree char *replacement = g_build_filename(env->wrapper_dir, in_wrapper_dir, NULL);
    g_autofree char *text = g_strdup_printf("#include_next <%s>\n", name);
    sandbox_mount(env->sandbox, MOUNT_READ_ONLY, replacement, real);
    return g_file_test(outside, G_FILE_TEST_IS_DIR)
               ? workspace_make_folder(replacement, error)
               : wrapper_dir_write_file(env, in_wrapper_dir, text, error);
}

gboolean hide_host_cuda(const CellEnv *env, const char *shim, GError **error)
{
    const RootFs *root = sandbox_root(env->sandbox);
    if (root->folder)
        hide_toolkits_of_image(env);
    hide_nvccs(env, shim);
    for (const char *const *folder = root->header_folders; *folder; folder++) {
        g_autofree char *path = g_build_filename(*folder, "cuda_runtime.h", NULL);
        g_autofree char *marker = root_fs_resolve(root, path);
        g_autofree char *outside = marker ? root_fs_locate(root, *folder) : NULL;
        g_autoptr(GDir) headers = outside ? g_dir_open(outside, 0, NULL) : NULL;
        for (const char *name; headers && (name = g_dir_read_name(headers));)
            if (g_regex_match_simple(TOOLKIT_HEADERS, name, G_REGEX_RAW, 0) &&
                !hide_header(env, *folder, name, error))
                return FALSE;
    }
    return TRUE;
}
