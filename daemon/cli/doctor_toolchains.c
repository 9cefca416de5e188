/* The doctor's checks of toolkits and compilers. */
#include "daemon/cli/doctor.h"

#include "daemon/cli/toolchain_list.h"
#include "matrix/model/each.h"
#include "runners/system/fs.h"
#include "runners/toolchain/conda.h"
#include "runners/toolchain/lock_file.h"
#include "runners/toolchain/package_store.h"
#include "runners/toolchain/toolkit.h"

#include <string.h>
#include <unistd.h>

#define INSTALL_TOOLKIT "run `heddle toolchain install cuda-12.9`, or `heddle toolchain add DIR`"

static char *version_of(const DoctorContext *doctor, const char *nvcc)
{
    g_autofree char *root = toolkit_root_of(nvcc);
    return root ? toolkit_version(doctor->config->toolchains_folder, root, NULL) : NULL;
}

/* The nvcc that the user most likely means: CUDA_HOME's, or else the newest. */
static const char *intended_nvcc(const DoctorContext *doctor, char **nvccs, const char *home_nvcc)
{
    g_autofree char *home_version = home_nvcc ? version_of(doctor, home_nvcc) : NULL;
    g_autofree char *newest = NULL;
    const char *intended = home_version ? home_nvcc : NULL;
    for (; *nvccs && !home_version; nvccs++) {
        g_autofree char *version = version_of(doctor, *nvccs);
        if (version && (!newest || axis_value_compare(version, newest) > 0)) {
            g_free(newest);
            newest = g_steal_pointer(&version);
            intended = *nvccs;
        }
    }
    return intended;
}

static void check_path(DoctorContext *doctor, char **nvccs, const char *picked)
{
    const char *home = g_getenv("CUDA_HOME");
    g_autofree char *home_nvcc = home ? g_build_filename(home, "bin", "nvcc", NULL) : NULL;
    const char *intended = intended_nvcc(doctor, nvccs, home_nvcc);
    g_autofree char *version = version_of(doctor, picked);
    g_autofree char *intended_version = intended ? version_of(doctor, intended) : NULL;
    if (!version || !intended_version || g_str_equal(version, intended_version))
        return;
    g_autofree char *bin = g_path_get_dirname(intended);
    g_autofree char *fix =
        g_strdup_printf("put %s first on PATH. Cells are not affected: each sees only its own nvcc", bin);
    doctor_report(doctor, DOCTOR_WARNING, fix, "PATH picks a %s nvcc: %s is %s, but %s%s is %s",
                  axis_value_compare(version, intended_version) < 0 ? "stale" : "different", picked, version,
                  intended == home_nvcc ? "CUDA_HOME's " : "", intended, intended_version);
}

void doctor_check_nvcc(DoctorContext *doctor)
{
    g_auto(GStrv) nvccs = toolchains_find_every_nvcc();
    g_autofree char *on_path = g_find_program_in_path("nvcc");
    for (char **nvcc = nvccs; *nvcc; nvcc++) {
        g_autofree char *version = version_of(doctor, *nvcc);
        if (version)
            doctor_report(doctor, DOCTOR_OK, NULL, "%s is %s%s", *nvcc, version,
                          on_path && nvcc == nvccs ? ", and first on PATH" : "");
        else
            doctor_report(doctor, DOCTOR_WARNING,
                          "if it stands for a toolkit, name that with `heddle toolchain add DIR`",
                          "%s does not run, or belongs to no toolkit", *nvcc);
    }
    if (!nvccs[0])
        doctor_report(doctor, DOCTOR_OK, NULL, "none outside Heddle's own folder");
    if (nvccs[0] && on_path)
        check_path(doctor, nvccs, nvccs[0]);
}

static void report_broken(DoctorContext *doctor, ToolchainKind kind)
{
    EACH (const Toolchain, toolchain, doctor->catalog) {
        if (toolchain != catalog_find(doctor->catalog, toolchain->key) || !toolchain->problem ||
            toolchain_kind_of_key(toolchain->key) != kind)
            continue;
        g_autofree char *name = g_strndup(toolchain->key, strcspn(toolchain->key, "/"));
        g_autofree char *fix =
            g_strdup_printf(toolchain->origin == ORIGIN_FOUND
                                ? "for one that works, run `heddle toolchain install %s`"
                                : "run `heddle toolchain remove %s`, then add or install it again",
                            name);
        doctor_report(doctor, DOCTOR_WARNING, fix, "%s cannot be used: %s", toolchain->key,
                      toolchain->problem);
    }
}

void doctor_check_toolkits(DoctorContext *doctor)
{
    g_autoptr(GPtrArray) in_use = toolchains_in_use(doctor->catalog);
    EACH (const Toolchain, toolchain, in_use) {
        g_autofree char *description = toolchain->toolkit ? toolkit_describe(toolchain->toolkit) : NULL;
        if (description)
            doctor_report(doctor, DOCTOR_OK, NULL, "%s (%s, %s): %s", toolchain->key,
                          toolchain_version(toolchain), toolchain_source(toolchain), description);
    }
    report_broken(doctor, TOOLCHAIN_TOOLKIT);
    if (!catalog_default_cuda(doctor->catalog))
        doctor_report(doctor, doctor->config->install_toolchains ? DOCTOR_WARNING : DOCTOR_PROBLEM,
                      INSTALL_TOOLKIT, "there is no CUDA toolkit");
    if (fs_exists("/usr/include", "cuda_runtime.h"))
        doctor_report(
            doctor, DOCTOR_WARNING,
            "remove the package nvidia-cuda-dev, after `heddle toolchain add /usr` if you need that toolkit",
            "/usr/include holds CUDA headers, which a cell would take where its own toolkit lacks them");
}

void doctor_check_compilers(DoctorContext *doctor)
{
    g_autoptr(GPtrArray) in_use = toolchains_in_use(doctor->catalog);
    gboolean has_native = FALSE;
    EACH (const Toolchain, toolchain, in_use) {
        const Compiler *compiler = toolchain->compiler;
        if (!compiler)
            continue;
        has_native |= platform_find(compiler->cpu) == platform_native();
        doctor_report(doctor, DOCTOR_OK, NULL, "%s for %s (%s, %s)", compiler->name, compiler->cpu,
                      compiler->version, toolchain_source(toolchain));
    }
    report_broken(doctor, TOOLCHAIN_COMPILER);
    if (!has_native)
        doctor_report(doctor, DOCTOR_PROBLEM,
                      "install the package g++, or run `heddle toolchain install gcc-12`",
                      "there is no C++ compiler for this machine");
}

void doctor_check_installer(DoctorContext *doctor)
{
    g_autofree char *program = conda_find_program();
    if (program)
        doctor_report(doctor, DOCTOR_OK, NULL, "%s installs from conda-forge", program);
    else
        doctor_report(doctor, DOCTOR_WARNING, "put micromamba, mamba or conda on PATH",
                      "there is no conda program: toolkits come from NVIDIA's archives, and compilers and "
                      "`packages` cannot be installed");

    const char *folder = doctor->config->toolchains_folder;
    g_autoptr(GPtrArray) sets = package_store_list(folder);
    EACH (const Toolchain, set, sets) {
        g_autofree char *key = package_pin_key(set->pin);
        if (set->origin == ORIGIN_INSTALLED && pin_unsupported(set->pin))
            doctor_report(doctor, DOCTOR_OK, NULL,
                          "%s had no build when last solved, so its cells are unsupported", key);
        else if (set->origin == ORIGIN_INSTALLED)
            doctor_report(doctor, DOCTOR_OK, NULL, "%s is installed", key);
    }
    if (fs_make_folder(folder, NULL) && access(folder, W_OK) == 0)
        doctor_report(doctor, DOCTOR_OK, NULL, "they are kept in %s", folder);
    else
        doctor_report(doctor, DOCTOR_WARNING,
                      "set toolchains.folder in config.yml to a folder that you can write",
                      "%s cannot be written, so nothing can be installed", folder);
}
