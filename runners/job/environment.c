#include "runners/job/environment.h"

#include "runners/job/fetch_network.h"
#include "runners/job/kit.h"
#include "runners/shim/shim.h"
#include "runners/system/tree.h"

/* Not MAKEFLAGS: a Makefile that is unsafe in parallel would fail for no fault of the cell. */
static const char *const CORE_COUNTS[] = {"HEDDLE_JOBS", "CMAKE_BUILD_PARALLEL_LEVEL", "MAX_JOBS",
                                          "CARGO_BUILD_JOBS", NULL};

G_GNUC_PRINTF(3, 4) static void set(GStrv *environment, const char *name, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *value = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    *environment = g_environ_setenv(*environment, name, value, TRUE);
}

G_GNUC_PRINTF(4, 5)
static void append(GStrv *environment, const char *name, const char *separator, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *value = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    const char *before = g_environ_getenv(*environment, name);
    set(environment, name, "%s%s%s", before ? before : "", before ? separator : "", value);
}

static void set_axes(GStrv *environment, const Axes *axes)
{
    for (guint i = 0; i < axes->names->len; i++) {
        const char *axis = axes->names->pdata[i];
        g_autofree char *upper = g_strdelimit(g_ascii_strup(axis, -1), "-", '_');
        g_autofree char *name = g_strconcat(axis_is_built_in(axis) ? "HEDDLE_" : "HEDDLE_VAR_", upper, NULL);
        set(environment, name, "%s", (const char *)axes->values->pdata[i]);
    }
}

static void set_architectures(GStrv *environment, const Axes *axes)
{
    g_auto(GStrv) architectures = axes_architectures(axes);
    for (GStrv sm = architectures; *sm; sm++) {
        int major_digits = (int)strspn(*sm, "0123456789") - 1;
        append(environment, "CUDAARCHS", ";", "%s", *sm);
        append(environment, "TORCH_CUDA_ARCH_LIST", ";", "%.*s.%s+PTX", major_digits, *sm,
               *sm + major_digits);
        append(environment, "NVCC_GENCODE", " ",
               "-gencode arch=compute_%s,code=sm_%s -gencode arch=compute_%s,code=compute_%s", *sm, *sm, *sm,
               *sm);
    }
    /* Its readers take one architecture, and the oldest one's PTX serves the rest. */
    set(environment, "CUDA_COMPUTE_CAP", "%s", architectures[0]);
}

static void set_toolchain(GStrv *environment, const Stage *stage)
{
    const StagePaths *paths = &stage->paths;
    set(environment, "CC", "%s/bin/%s", paths->kit, kit_compiler_name(stage->compiler, FALSE));
    set(environment, "CXX", "%s/bin/%s", paths->kit, kit_compiler_name(stage->compiler, TRUE));
    set(environment, "CUDAHOSTCXX", "%s", g_environ_getenv(*environment, "CXX"));
    set(environment, "CUDACXX", "%s/bin/nvcc", paths->cuda);
    set(environment, "CUDA_HOME", "%s", paths->cuda);
    set(environment, "CUDA_PATH", "%s", paths->cuda);
    set(environment, "LD_LIBRARY_PATH", "%s/lib64", paths->cuda);
    if (!stage->job->sandbox.enabled)
        set(environment, SHIM_KIT_VARIABLE, "%s", paths->kit);
    if (stage->cross) {
        set(environment, "CMAKE_TOOLCHAIN_FILE", "%s/" KIT_CMAKE_TOOLCHAIN, paths->kit);
        set(environment, "HEDDLE_MESON_CROSS_FILE", "%s/" KIT_MESON_CROSS, paths->kit);
        set(environment, "HEDDLE_EMULATOR", "%s/bin/" KIT_EMULATOR, paths->kit);
    }
}

static void set_path(GStrv *environment, const Stage *stage)
{
    set(environment, "PATH", "%s/bin:%s/bin", stage->paths.kit, stage->paths.cuda);
    if (stage->paths.packages)
        append(environment, "PATH", ":", "%s/bin", stage->paths.packages);
    for (GStrv folder = stage->job->sandbox.path; folder && *folder; folder++)
        append(environment, "PATH", ":", "%s", *folder);
    append(environment, "PATH", ":", SANDBOX_SYSTEM_PATH);
}

/* Other sources put CUPTI among the toolkit's own headers and libraries. A project must find it either way.
 */
static void set_runfile_cupti(GStrv *environment, const Stage *stage)
{
    if (stage->cross || !tree_has(stage->toolkit->root, RUNFILE_CUPTI "/include/cupti.h"))
        return;
    append(environment, "C_INCLUDE_PATH", ":", "%s/" RUNFILE_CUPTI "/include", stage->paths.cuda);
    append(environment, "CPLUS_INCLUDE_PATH", ":", "%s/" RUNFILE_CUPTI "/include", stage->paths.cuda);
    append(environment, "LIBRARY_PATH", ":", "%s/" RUNFILE_CUPTI "/lib64", stage->paths.cuda);
    append(environment, "LD_LIBRARY_PATH", ":", "%s/" RUNFILE_CUPTI "/lib64", stage->paths.cuda);
}

static void set_packages(GStrv *environment, const char *prefix)
{
    set(environment, "CMAKE_PREFIX_PATH", "%s", prefix);
    set(environment, "PKG_CONFIG_PATH", "%s/lib/pkgconfig:%s/share/pkgconfig", prefix, prefix);
    set(environment, "C_INCLUDE_PATH", "%s/include", prefix);
    set(environment, "CPLUS_INCLUDE_PATH", "%s/include", prefix);
    set(environment, "LIBRARY_PATH", "%s/lib", prefix);
    /* Not LD_LIBRARY_PATH, which would hand these libraries to the system's own programs too. */
    set(environment, "LD_RUN_PATH", "%s/lib", prefix);
}

static gboolean expand_variable(const GMatchInfo *match, GString *result, gpointer environment)
{
    g_autofree char *name = g_match_info_fetch(match, 1);
    const char *value = g_str_equal(name, "$") ? "$" : g_environ_getenv(environment, name);
    g_string_append(result, value ? value : "");
    return FALSE;
}

static void set_from_recipe(GStrv *environment, GStrv entries)
{
    g_autoptr(GRegex) variable =
        g_regex_new("\\$(?|(\\$)|([A-Za-z_]\\w*)|\\{([A-Za-z_]\\w*)\\})", 0, 0, NULL);
    for (; *entries; entries++) {
        g_auto(GStrv) parts = g_strsplit(*entries, "=", 2);
        g_autofree char *value =
            g_regex_replace_eval(variable, parts[1], -1, 0, 0, expand_variable, *environment, NULL);
        /* No program could be started with a longer one, and each entry could otherwise double the last. */
        set(environment, parts[0], "%.131072s", value ? value : parts[1]);
    }
}

GStrv environment_make(const Stage *stage)
{
    GStrv environment = g_strsplit("CI=true USER=heddle LANG=C.UTF-8 TZ=UTC TERM=dumb", " ", 0);
    set(&environment, "HOME", "%s", stage->paths.home);
    set(&environment, "TMPDIR", "%s", stage->paths.temporary);
    set(&environment, "SOURCE_DATE_EPOCH", "%" G_GINT64_FORMAT, stage->job->source->time);
    for (const char *const *name = CORE_COUNTS; *name; name++)
        set(&environment, *name, "%d", stage->job->cores);
    if (stage->job->kind == JOB_FETCH)
        fetch_network_set_proxies(stage->job, &environment);
    set_path(&environment, stage);
    set_axes(&environment, stage->axes);
    set_architectures(&environment, stage->axes);
    set_toolchain(&environment, stage);
    if (stage->paths.packages)
        set_packages(&environment, stage->paths.packages);
    set_runfile_cupti(&environment, stage);
    set_from_recipe(&environment, stage->recipe->env);
    return environment;
}

gboolean environment_is_core_count(const char *name)
{
    return g_strv_contains(CORE_COUNTS, name);
}
