/* The doctor's checks of which compilers each toolkit works with. */
#include "daemon/cli/doctor.h"

#include "daemon/cli/toolchain_list.h"
#include "matrix/model/each.h"
#include "matrix/plan/compat.h"
#include "runners/system/fs.h"
#include "runners/toolchain/compiler_pairs.h"
#include "runners/toolchain/toolkit.h"

/* Tries the toolkit with each compiler for `platform` that the toolkit accepts, and reports the pairs that
 * fail. Returns the names of the compilers that work, or NULL. Sets `accepts_any` if there was a compiler to
 * try. */
static char *check_compilers(DoctorContext *doctor, const Toolkit *toolkit, const GPtrArray *in_use,
                             const Platform *platform, gboolean *accepts_any)
{
    g_autoptr(GArray) pairs = compiler_pairs_new();
    EACH (const Toolchain, toolchain, in_use) {
        CompilerPair pair = {
            .toolkit = toolkit, .compiler = toolchain->compiler, .origin = toolchain->origin};
        if (pair.compiler && platform_find(pair.compiler->cpu) == platform &&
            compat_can_use(toolkit, pair.compiler->name))
            g_array_append_val(pairs, pair);
    }
    ToolchainSettings settings = config_toolchains(doctor->config);
    settings.install = FALSE;
    compiler_pairs_check(&settings, pairs);
    *accepts_any = pairs->len > 0;

    GString *names = g_string_new(NULL);
    for (guint i = 0; i < pairs->len; i++) {
        const CompilerPair *pair = &g_array_index(pairs, CompilerPair, i);
        g_autofree char *fix = pair->problem ? compiler_pair_advice(pair) : NULL;
        if (pair->problem)
            doctor_report(doctor, DOCTOR_WARNING, fix, "%s", pair->problem);
        else
            g_string_append_printf(names, "%s%s%s", names->len ? ", " : "", pair->compiler->name,
                                   pair->fallback ? " (its fallback)" : "");
    }
    return g_string_free(names, names->len == 0);
}

void doctor_check_pairs(DoctorContext *doctor)
{
    g_autoptr(GPtrArray) in_use = toolchains_in_use(doctor->catalog);
    EACH (const Toolchain, toolchain, in_use) {
        const Toolkit *toolkit = toolchain->toolkit;
        if (!toolkit)
            continue;
        gboolean accepts_any;
        g_autofree char *names = check_compilers(doctor, toolkit, in_use, platform_native(), &accepts_any);
        g_autofree char *fix = g_strdup_printf("run `heddle toolchain install gcc-%d`", toolkit->newest_gcc);
        if (names)
            doctor_report(doctor, DOCTOR_OK, NULL, "%s with %s", toolkit->name, names);
        else if (!accepts_any)
            doctor_report(doctor, DOCTOR_WARNING, fix, "%s accepts none of the compilers here",
                          toolkit->name);
    }
}

void doctor_check_cross(DoctorContext *doctor)
{
    const Platform *other = platform_other();
    g_autoptr(GPtrArray) in_use = toolchains_in_use(doctor->catalog);
    EACH (const Toolchain, toolchain, in_use) {
        const Toolkit *toolkit = toolchain->toolkit;
        if (!toolkit)
            continue;
        gboolean accepts_any;
        g_autofree char *names = check_compilers(doctor, toolkit, in_use, other, &accepts_any);
        g_autofree char *runtime = toolkit_cross_runtime(toolkit);
        g_autofree char *fix =
            g_strdup_printf("if you build for it, run `heddle toolchain install gcc-%d --cpu %s`",
                            toolkit->newest_gcc, other->cpu);
        if (names)
            doctor_report(doctor, DOCTOR_OK, NULL, "%s for %s with %s: %s", toolkit->name, other->cpu, names,
                          runtime ? "real runtime" : "link-checked only");
        else if (!accepts_any)
            doctor_report(doctor, DOCTOR_WARNING, fix, "%s has no compiler for %s", toolkit->name,
                          other->cpu);
    }

    g_autofree char *pattern = g_strdup_printf("{local/,}bin/qemu-%s{,-static}", other->cpu);
    g_auto(GStrv) emulators = fs_glob("/usr", pattern);
    if (emulators[0])
        doctor_report(doctor, DOCTOR_OK, NULL, "%s runs the CPU tests", emulators[0]);
    else
        doctor_report(doctor, DOCTOR_WARNING, "install the package qemu-user",
                      "there is no qemu-%s, so the tests of %s cells cannot run", other->cpu, other->cpu);
}
