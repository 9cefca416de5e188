#include "runners/job/env/variables.h"

#include "matrix/plan/fetch_scope.h"
#include "matrix/recipe/device.h"
#include "matrix/recipe/variables.h"
#include "runners/job/env/fetch_proxies.h"
#include "runners/job/env/image_variables.h"
#include "runners/job/env/package_env.h"
#include "runners/job/env/wrapper_dir.h"
#include "runners/shim/shim.h"
#include "runners/system/fs.h"

#define MAX_VALUE_BYTES 131072

/* MAKEFLAGS is not set, because a Makefile that is unsafe in parallel would fail for no fault of the cell. */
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
        g_autofree char *name = variable_of_axis(axes->names->pdata[i]);
        set(environment, name, "%s", (const char *)axes->values->pdata[i]);
    }
}

static void set_architectures(GStrv *environment, const Axes *axes)
{
    g_auto(GStrv) architectures = axes_architectures(axes);
    if (!*architectures)
        return;
    for (GStrv sm = architectures; *sm; sm++) {
        int major_digits = (int)strspn(*sm, "0123456789") - 1;
        append(environment, "CUDAARCHS", ";", "%s", *sm);
        append(environment, "TORCH_CUDA_ARCH_LIST", ";", "%.*s.%s+PTX", major_digits, *sm,
               *sm + major_digits);
        append(environment, "NVCC_GENCODE", " ",
               "-gencode arch=compute_%s,code=sm_%s -gencode arch=compute_%s,code=compute_%s", *sm, *sm, *sm,
               *sm);
    }
    /* The tools that read this variable take one architecture. The PTX of the oldest one also serves the
     * others. */
    set(environment, "CUDA_COMPUTE_CAP", "%s", architectures[0]);
}

/* mpicc and mpicxx otherwise call the compiler that their MPI was built with. */
static void set_mpi_compilers(GStrv *environment)
{
    static const char *const PREFIXES[] = {"OMPI_", "MPICH_", "I_MPI_"}, *const COMPILERS[] = {"CC", "CXX"};
    for (gsize i = 0; i < G_N_ELEMENTS(PREFIXES); i++)
        for (gsize j = 0; j < G_N_ELEMENTS(COMPILERS); j++) {
            g_autofree char *name = g_strconcat(PREFIXES[i], COMPILERS[j], NULL);
            set(environment, name, "%s", g_environ_getenv(*environment, COMPILERS[j]));
        }
}

static void set_toolchain(GStrv *environment, const CellEnv *env)
{
    const CellEnvPaths *paths = &env->paths;
    set(environment, "CC", "%s/bin/%s", paths->wrapper_dir, wrapper_dir_compiler_name(env->compiler, FALSE));
    set(environment, "CXX", "%s/bin/%s", paths->wrapper_dir, wrapper_dir_compiler_name(env->compiler, TRUE));
    if (env->toolkit) {
        set(environment, "CUDAHOSTCXX", "%s", g_environ_getenv(*environment, "CXX"));
        set(environment, "CUDACXX", "%s/bin/nvcc", paths->cuda);
        set(environment, "CUDA_HOME", "%s", paths->cuda);
        set(environment, "CUDA_PATH", "%s", paths->cuda);
        set(environment, "LD_LIBRARY_PATH", "%s/lib64", paths->cuda);
    }
    if (!env->job->sandbox.enabled)
        set(environment, WRAPPER_DIR_VARIABLE, "%s", paths->wrapper_dir);
    if (env->cross) {
        set(environment, "CMAKE_TOOLCHAIN_FILE", "%s/" WRAPPER_DIR_CMAKE_TOOLCHAIN, paths->wrapper_dir);
        set(environment, "HEDDLE_MESON_CROSS_FILE", "%s/" WRAPPER_DIR_MESON_CROSS, paths->wrapper_dir);
        set(environment, "HEDDLE_EMULATOR", "%s/bin/" WRAPPER_DIR_EMULATOR, paths->wrapper_dir);
    }
}

/* nvcc finds the toolkit's libraries by itself, and clang does not. */
static void set_device_compiler(GStrv *environment, const CellEnv *env)
{
    DeviceCompiler device = recipe_device_compiler(env->recipe, env->axes);
    if (device != DEVICE_COMPILER_UNNAMED)
        set(environment, "HEDDLE_DEVICE", "%s", axes_get(env->axes, AXIS_DEVICE));
    if (device != DEVICE_COMPILER_CLANG)
        return;
    set(environment, "CUDACXX", "%s", g_environ_getenv(*environment, "CXX"));
    append(environment, "LIBRARY_PATH", ":", "%s/lib64", env->paths.cuda);
    g_auto(GStrv) architectures = axes_architectures(env->axes);
    for (GStrv sm = architectures; *sm; sm++)
        append(environment, "CLANG_GENCODE", " ", "--cuda-gpu-arch=sm_%s --cuda-include-ptx=sm_%s", *sm, *sm);
}

static void set_path(GStrv *environment, const CellEnv *env)
{
    set(environment, "PATH", "%s/bin", env->paths.wrapper_dir);
    if (env->toolkit)
        append(environment, "PATH", ":", "%s/bin", env->paths.cuda);
    if (env->paths.packages)
        append(environment, "PATH", ":", "%s/bin", env->paths.packages);
    for (GStrv folder = env->job->sandbox.path; folder && *folder; folder++)
        append(environment, "PATH", ":", "%s", *folder);
    append(environment, "PATH", ":", "%s", sandbox_root(env->sandbox)->path);
}

/* NVIDIA's runfile installer puts CUPTI in a folder of its own, while other sources put it among the
 * toolkit's headers and libraries. A project must find CUPTI either way. */
static void set_runfile_cupti(GStrv *environment, const CellEnv *env)
{
    if (!env->toolkit || env->cross || !fs_exists(env->toolkit->root, RUNFILE_CUPTI "/include/cupti.h"))
        return;
    append(environment, "C_INCLUDE_PATH", ":", "%s/" RUNFILE_CUPTI "/include", env->paths.cuda);
    append(environment, "CPLUS_INCLUDE_PATH", ":", "%s/" RUNFILE_CUPTI "/include", env->paths.cuda);
    append(environment, "LIBRARY_PATH", ":", "%s/" RUNFILE_CUPTI "/lib64", env->paths.cuda);
    append(environment, "LD_LIBRARY_PATH", ":", "%s/" RUNFILE_CUPTI "/lib64", env->paths.cuda);
}

/* nvcc finds the driver's stub by itself, and this lets the host compiler find it for -lcuda. The folder is
 * on no path that a program loads libraries from, so a GPU step gets the real driver. */
static void set_stubs(GStrv *environment, const CellEnv *env)
{
    if (env->toolkit)
        append(environment, "LIBRARY_PATH", ":", "%s/lib64/stubs", env->paths.cuda);
}

/* The length is limited. No program could be started with a longer value, and each entry could otherwise
 * double the previous one. */
static char *expand_variables(const char *text, GStrv environment)
{
    GString *result = g_string_new(NULL);
    for (VariableUse use; result->len < MAX_VALUE_BYTES && variable_next(text, &use); text = use.end) {
        g_autofree char *name = g_strndup(use.name, use.length);
        const char *value = g_str_equal(name, "$") ? "$" : g_environ_getenv(environment, name);
        g_string_append_len(result, text, use.start - text);
        g_string_append(result, value ? value : "");
    }
    g_string_append(result, text);
    return g_string_free(g_string_truncate(result, MAX_VALUE_BYTES), FALSE);
}

static void set_from_recipe(GStrv *environment, const CellEnv *env)
{
    g_autoptr(FetchScope) scope =
        env->job->kind == JOB_FETCH ? fetch_scope_new(env->recipe, env->axes) : NULL;
    for (GStrv name = scope ? scope->unset : NULL; name && *name; name++)
        *environment = g_environ_unsetenv(*environment, *name);
    g_auto(GStrv) entries = scope ? g_strdupv(scope->env) : recipe_env(env->recipe);
    for (GStrv entry = entries; *entry; entry++) {
        g_auto(GStrv) parts = g_strsplit(*entry, "=", 2);
        g_autofree char *value = expand_variables(parts[1], *environment);
        set(environment, parts[0], "%s", value);
    }
}

GStrv variables_for_step(const CellEnv *env)
{
    GStrv environment = g_strsplit("CI=true USER=heddle LANG=C.UTF-8 TZ=UTC TERM=dumb", " ", 0);
    set(&environment, "HOME", "%s", env->paths.home);
    set(&environment, "TMPDIR", "%s", env->paths.temporary);
    /* A step with `inputs` must not be able to tell one commit from another. */
    if (!env->only_inputs)
        set(&environment, "SOURCE_DATE_EPOCH", "%" G_GINT64_FORMAT, env->job->source->time);
    for (const char *const *name = CORE_COUNTS; *name; name++)
        set(&environment, *name, "%d", env->job->cores);
    if (env->job->kind == JOB_FETCH || env->job->kind == JOB_PUBLISH)
        fetch_proxies_set(env->job, &environment);
    set_path(&environment, env);
    set_axes(&environment, env->axes);
    set_architectures(&environment, env->axes);
    set_toolchain(&environment, env);
    set_mpi_compilers(&environment);
    package_env_set_variables(env, &environment);
    set_runfile_cupti(&environment, env);
    set_device_compiler(&environment, env);
    set_stubs(&environment, env);
    image_variables_add(&environment, sandbox_root(env->sandbox)->environment);
    set_from_recipe(&environment, env);
    return environment;
}

gboolean variable_is_core_count(const char *name)
{
    return g_strv_contains(CORE_COUNTS, name);
}
