#include "runners/job/steps/built_kernels.h"

#include "matrix/model/each.h"
#include "runners/job/steps/compiled_code.h"
#include "runners/job/steps/tracked_files.h"
#include "runners/job/workspace.h"
#include "runners/shim/device_code.h"
#include "runners/system/fs.h"

/* With clang, CMake compiles this file of the toolkit as CUDA, to embed the result of a device link. */
#define LINK_STUB "/crt/link.stub"

KernelList *built_kernels_collect(const CellEnv *env, const GPtrArray *compiles)
{
    /* The shim records real paths. With the sandbox off, the checkout's path may hold symlinks. */
    g_autofree char *real = env->job->sandbox.enabled ? NULL : realpath(env->paths.source, NULL);
    const char *checkout = real ? real : env->paths.source;

    /* Tools such as pip compile a copy of the checkout, in a folder with a random name. */
    gboolean any_outside = FALSE;
    EACH (const Compile, compile, compiles)
        any_outside |= !fs_contains(checkout, compile->source);
    if (any_outside)
        tracked_files_mark(env->job->seed, checkout, compiles);

    g_autoptr(GArray) sources = g_array_new(FALSE, FALSE, sizeof(SourceCode));
    EACH (const Compile, compile, compiles) {
        const char *path =
            compile->tracked && !fs_contains(checkout, compile->source) ? compile->tracked : compile->source;
        SourceCode source = {path, compile->device_code};
        if (fs_contains(checkout, path) && path[strlen(checkout)])
            source.source += strlen(checkout) + 1;
        if (g_str_has_suffix(compile->source, LINK_STUB))
            source.source = NULL;
        if (compile->succeeded)
            g_array_append_val(sources, source);
    }
    g_autoptr(GPtrArray) links = compiled_code_load_links(env->wrapper_dir);
    EACH (const DeviceCode, link, links)
        g_array_append_vals(sources, &(SourceCode){NULL, link}, 1);
    return kernel_list_from_sources((const SourceCode *)sources->data, sources->len);
}

void built_kernels_remove_copies(const CellEnv *env)
{
    g_autofree char *copies = g_build_filename(env->wrapper_dir, WRAPPER_DIR_DEVICE_CODE, NULL);
    workspace_remove(copies);
}
