#include "runners/job/env/package_env.h"

#include "runners/system/fs.h"

#include <stdlib.h>
#include <string.h>

#define RUNTIME "{lib,targets/*/lib}/lib{cudart.so*,cudart_static.a,cudadevrt.a}"
#define PROGRAMS "bin/{nvcc,ptxas,nvlink,fatbinary,cudafe++}"

/* Mounts `own` over the file that `packaged` leads to. */
static void cover(const CellEnv *env, const char *packaged, const char *own)
{
    const char *root = env->job->inventory->packages->root;
    g_autofree char *target = realpath(packaged, NULL);
    g_autofree char *source = realpath(own, NULL);
    if (!source || !target || !fs_contains(root, target) || !g_file_test(target, G_FILE_TEST_IS_REGULAR))
        return;
    g_autofree char *inside = g_build_filename(PACKAGES_MOUNT, target + strlen(root), NULL);
    sandbox_mount(env->sandbox, MOUNT_READ_ONLY, source, inside);
}

void package_env_cover_toolkit(const CellEnv *env, const char *shim)
{
    const PackageSet *packages = env->job->inventory->packages;
    if (!packages || !env->toolkit)
        return;
    g_auto(GStrv) programs = fs_glob(packages->root, PROGRAMS);
    for (GStrv program = programs; *program; program++) {
        g_autofree char *own = g_build_filename(env->toolkit->root, "bin", strrchr(*program, '/'), NULL);
        cover(env, *program, g_str_has_suffix(*program, "/nvcc") ? shim : own);
    }
    /* Packages that a lock pins for another toolkit need their own runtime. */
    g_autofree char *built_for = package_files_cuda(json_object_get(packages->pin, "files"));
    if (built_for && !g_str_equal(built_for, env->toolkit->release))
        return;
    g_auto(GStrv) libraries = fs_glob(packages->root, RUNTIME);
    for (GStrv library = libraries; *library; library++) {
        g_autofree char *own =
            g_build_filename(env->toolkit->root, env->toolkit->lib_dir, strrchr(*library, '/'), NULL);
        cover(env, *library, own);
    }
}

static void set_folder(GStrv *environment, const char *name, const char *first, const char *prefix,
                       const char *folder)
{
    g_autofree char *value = g_strconcat(first ? first : "", first ? ":" : "", prefix, folder, NULL);
    *environment = g_environ_setenv(*environment, name, value, TRUE);
}

/* The toolkit's folder, if the packages have such a file too; else NULL. */
static char *folder_to_prefer(const CellEnv *env, const char *pattern, const char *folder)
{
    g_auto(GStrv) found = fs_glob(env->job->inventory->packages->root, pattern);
    return *found && env->toolkit ? g_build_filename(env->paths.cuda, folder, NULL) : NULL;
}

void package_env_set_variables(const CellEnv *env, GStrv *environment)
{
    const char *prefix = env->paths.packages;
    if (!prefix)
        return;
    g_autofree char *headers = folder_to_prefer(env, "include/cuda_runtime.h", "include");
    g_autofree char *libraries = folder_to_prefer(env, "lib/libcudart{.so,_static.a}", "lib64");
    g_autofree char *toolkit =
        folder_to_prefer(env, "{bin/nvcc,lib/libcudart.so,lib/libcudart_static.a}", "");
    g_autofree char *pkg_config = g_strconcat(prefix, "/lib/pkgconfig", NULL);
    set_folder(environment, "CMAKE_PREFIX_PATH", NULL, prefix, "");
    set_folder(environment, "PKG_CONFIG_PATH", pkg_config, prefix, "/share/pkgconfig");
    set_folder(environment, "C_INCLUDE_PATH", headers, prefix, "/include");
    set_folder(environment, "CPLUS_INCLUDE_PATH", headers, prefix, "/include");
    set_folder(environment, "LIBRARY_PATH", libraries, prefix, "/lib");
    /* LD_LIBRARY_PATH is not used, because it would give these libraries to the system's own programs too. */
    set_folder(environment, "LD_RUN_PATH", NULL, prefix, "/lib");
    /* CMake searches here before CMAKE_PREFIX_PATH. */
    if (toolkit)
        *environment = g_environ_setenv(*environment, "CUDAToolkit_ROOT", toolkit, TRUE);
}
