#include "runners/toolchain/conda.h"

#include "matrix/model/each.h"
#include "matrix/model/error.h"
#include "matrix/model/text.h"
#include "matrix/recipe/toolkit_components.h"
#include "runners/system/fs.h"
#include "runners/system/proxy_variables.h"
#include "runners/system/subprocess.h"
#include "runners/toolchain/conda_prefix.h"
#include "runners/toolchain/conda_report.h"
#include "runners/toolchain/lock_file.h"
#include "runners/toolchain/toolkit.h"

#include <string.h>

#define CONDA_SECONDS (3 * 60 * 60)
/* Old enough that what is built runs on any supported distribution. */
#define SYSROOT_GLIBC "2.28"

static const char *const MOUNTS[] = {
    [TOOLCHAIN_TOOLKIT] = "/usr/local/cuda",
    [TOOLCHAIN_COMPILER] = COMPILER_MOUNT,
    [TOOLCHAIN_PACKAGES] = PACKAGES_MOUNT,
};

/* These packages are wanted with every toolkit, but some mirrors lack them for some releases. */
static const char *const EXTRAS[] = {"cuda-cuobjdump", "cuda-nvtx-dev", "cuda-driver-dev", NULL};

/* The gcc whose libraries each clang gets. By default a clang would get the newest libstdc++, whose headers
 * clang or nvcc may be too old to read. */
static const struct {
    int from_clang;
    int gcc;
} CLANG_LIBRARIES[] = {{17, 13}, {14, 12}, {0, 11}};

char *conda_find_program(void)
{
    const char *names[] = {"micromamba", g_getenv("MAMBA_EXE"), "mamba", "conda", g_getenv("CONDA_EXE")};
    for (gsize i = 0; i < G_N_ELEMENTS(names); i++) {
        char *path = names[i] ? g_find_program_in_path(names[i]) : NULL;
        if (path)
            return path;
    }
    return NULL;
}

/* The state of one install into a prefix. */
typedef struct {
    ToolchainKind kind;
    const char *channel;
    const char *prefix;
    char *program;
    GStrv environment;
    gboolean relocates; /* whether the program can write the mount point into the files itself */
} Conda;

static void conda_clear(Conda *conda)
{
    g_free(conda->program);
    g_strfreev(conda->environment);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Conda, conda_clear)

static gboolean conda_start(Conda *conda, const ToolchainSettings *settings, ToolchainKind kind,
                            const char *driver, const char *prefix, GError **error)
{
    *conda = (Conda){.kind = kind, .prefix = prefix, .program = conda_find_program()};
    conda->channel = settings->conda_channel ? settings->conda_channel : SOURCE_CONDA;
    if (!conda->program)
        return heddle_fail(error, HEDDLE_ERROR_NOT_FOUND,
                           "conda-forge needs micromamba, mamba or conda on PATH; install one of them");

    GStrv environment = g_environ_setenv(g_get_environ(), "CONDA_CHANNELS", conda->channel, TRUE);
    environment = g_environ_setenv(environment, "CONDA_REGISTER_ENVS", "false", TRUE);
    environment = g_environ_setenv(environment, "CONDA_OVERRIDE_CUDA", driver, TRUE);
    g_autofree char *cache = g_canonicalize_filename(PACKAGE_CACHE, settings->folder);
    if (kind == TOOLCHAIN_PACKAGES)
        environment = g_environ_setenv(environment, "CONDA_PKGS_DIRS", cache, TRUE);
    conda->environment = environment;

    g_autofree char *help = subprocess_run_with((const char *[]){conda->program, "create", "--help", NULL},
                                                environment, CONDA_SECONDS, error);
    conda->relocates = help && strstr(help, "--relocate-prefix");
    return help != NULL;
}

/* A toolkit only has to compile, so the machine's driver must not limit which toolkit may be installed. */
static gboolean start_install(Conda *conda, const ToolchainSettings *settings,
                              const ToolchainRequest *request, const char *prefix, GError **error)
{
    if (!conda_start(conda, settings, request->kind, "", prefix, error))
        return FALSE;
    g_printerr("Installing %s from " SOURCE_CONDA " with %s\n", request->key,
               strrchr(conda->program, '/') + 1);
    return TRUE;
}

static void explain_failure(const json_t *report, const GError *problem, char **specs, GError **error)
{
    g_autofree char *message = conda_report_message(report);
    if (!message)
        message = g_strdup(problem->message);
    proxy_variables_mask(&message);
    if (!conda_report_is_unsolvable(report)) {
        heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "%.2000s", message);
        return;
    }
    /* The solver lists every version of what can be installed, and the cause comes last. */
    g_autoptr(GRegex) noise = g_regex_new("^( +)├─ .* is installable .*\n(\\1│.*\n)*|\ncritical libmamba.*",
                                          G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autofree char *reason = g_regex_replace_literal(noise, message, -1, 0, "", 0, NULL);
    g_autofree char *joined = g_strjoinv(" ", specs);
    heddle_fail(error, HEDDLE_ERROR_NOT_FOUND, SOURCE_CONDA " cannot provide \"%s\": %.4000s", joined,
                reason);
}

/* If `report` is not NULL, it is set to what the program printed. */
static gboolean run_create(const Conda *conda, const GPtrArray *arguments, gboolean dry_run, json_t **report,
                           GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, conda->program, "create", "--yes", "--json", "--no-pin", "--prefix",
                            conda->prefix, "--override-channels", "--channel", conda->channel,
                            dry_run ? "--dry-run" : NULL, NULL);
    if (conda->relocates)
        g_strv_builder_add_many(builder, "--relocate-prefix", MOUNTS[conda->kind], NULL);
    else
        g_strv_builder_add(builder, "--no-default-packages");
    EACH (const char, argument, arguments)
        g_strv_builder_add(builder, argument);

    g_auto(GStrv) argv = g_strv_builder_end(builder);
    g_autoptr(GError) problem = NULL;
    g_autofree char *output = NULL;
    gboolean done =
        subprocess_capture((const char *const *)argv, conda->environment, CONDA_SECONDS, &output, &problem);
    g_autoptr(json_t) printed = output ? json_loads(output, JSON_DISABLE_EOF_CHECK, NULL) : NULL;
    if (!done)
        explain_failure(printed, problem, argv + g_strv_length(argv) - arguments->len, error);
    if (report)
        *report = g_steal_pointer(&printed);
    return done;
}

static gboolean create(const Conda *conda, const GPtrArray *arguments, gboolean dry_run, GError **error)
{
    return run_create(conda, arguments, dry_run, NULL, error);
}

static void add_spec(GPtrArray *specs, const char *format, ...) G_GNUC_PRINTF(2, 3);
static void add_spec(GPtrArray *specs, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(specs, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

static void add_toolkit_specs(GPtrArray *specs, const ToolchainRequest *request, const char *release)
{
    add_spec(specs, "cuda-version=%s", release);
    add_spec(specs, "cuda-nvcc-impl=%s", release);
    add_spec(specs, "cuda-cudart-static");
    for (char **part = request->parts; *part; part++)
        for (const char *const *package = component_find(*part)->conda_packages; *package; package++)
            add_spec(specs, "%s", *package);
}

static void add_compiler_specs(GPtrArray *specs, const ToolchainRequest *request, const char *major)
{
    const char *target = request->platform->conda;
    add_spec(specs, "sysroot_%s=" SYSROOT_GLIBC, target);
    if (g_str_has_prefix(request->name, "gcc-")) {
        add_spec(specs, "gxx_impl_%s=%s", target, major);
        return;
    }
    gsize row = 0;
    while (g_ascii_strtoll(major, NULL, 10) < CLANG_LIBRARIES[row].from_clang)
        row++;
    add_spec(specs, "clangxx=%s", major);
    add_spec(specs, "binutils_impl_%s", target);
    add_spec(specs, "libstdcxx-devel_%s=%d", target, CLANG_LIBRARIES[row].gcc);
    add_spec(specs, "libgcc-devel_%s=%d", target, CLANG_LIBRARIES[row].gcc);
}

static GPtrArray *specs_of(const ToolchainRequest *request)
{
    GPtrArray *specs = g_ptr_array_new_with_free_func(g_free);
    if (request->kind == TOOLCHAIN_TOOLKIT)
        add_toolkit_specs(specs, request, strchr(request->name, '-') + 1);
    else
        add_compiler_specs(specs, request, strchr(request->name, '-') + 1);
    return specs;
}

/* Needs one solve if the channel has all the extras, which is usual. Otherwise it needs one more for each
 * extra. */
static gboolean create_with_extras(const Conda *conda, GPtrArray *specs, GError **error)
{
    guint required = specs->len;
    for (const char *const *extra = EXTRAS; *extra; extra++)
        add_spec(specs, "%s", *extra);
    g_autoptr(GError) problem = NULL;
    if (create(conda, specs, FALSE, &problem))
        return TRUE;
    if (problem->code != HEDDLE_ERROR_NOT_FOUND)
        return heddle_fail(error, problem->code, "%s", problem->message);

    g_ptr_array_set_size(specs, required);
    if (!create(conda, specs, TRUE, error))
        return FALSE;
    for (const char *const *extra = EXTRAS; *extra; extra++) {
        add_spec(specs, "%s", *extra);
        if (!create(conda, specs, TRUE, NULL)) {
            g_printerr("  going without %s, which the channel lacks for this release\n", *extra);
            g_ptr_array_set_size(specs, specs->len - 1);
        }
    }
    return create(conda, specs, FALSE, error);
}

/* Nothing links to an archive once it is unpacked. */
static void remove_archives(const Conda *conda)
{
    g_auto(GStrv) archives = fs_glob(g_environ_getenv(conda->environment, "CONDA_PKGS_DIRS"),
                                     "{,*/,*/*/,*/*/*/,*/*/*/*/}*.{conda,tar.bz2}");
    for (GStrv archive = archives; *archive; archive++) {
        g_autofree char *unpacked = text_find("^(.*)\\.(conda|tar\\.bz2)$", *archive);
        if (unpacked && fs_exists(unpacked, "info/repodata_record.json"))
            fs_remove(*archive, NULL);
    }
}

static gboolean finish(const Conda *conda, const Platform *platform, GError **error)
{
    if (conda->kind == TOOLCHAIN_TOOLKIT)
        g_printerr(TOOLKIT_LICENCE);
    if (conda->kind == TOOLCHAIN_PACKAGES)
        remove_archives(conda);
    return (conda->relocates || conda_prefix_relocate(conda->prefix, MOUNTS[conda->kind], error)) &&
           (platform == platform_native() ||
            conda_prefix_complete_sysroot(conda->prefix, platform->cpu, error));
}

json_t *conda_install(const ToolchainSettings *settings, const ToolchainRequest *request, const char *prefix,
                      GError **error)
{
    if (request->kind == TOOLCHAIN_TOOLKIT && request->platform != platform_native()) {
        heddle_fail(error, HEDDLE_ERROR_NOT_FOUND, "a runtime for %s comes only from NVIDIA's archives",
                    request->platform->cpu);
        return NULL;
    }
    g_auto(Conda) conda = {0};
    g_autoptr(GPtrArray) specs = specs_of(request);
    if (!start_install(&conda, settings, request, prefix, error))
        return NULL;
    gboolean made = request->kind == TOOLCHAIN_TOOLKIT ? create_with_extras(&conda, specs, error)
                                                       : create(&conda, specs, FALSE, error);
    return made && finish(&conda, request->platform, error) ? conda_prefix_files(prefix, error) : NULL;
}

static GPtrArray *list_specs(char *const *specs)
{
    GPtrArray *list = g_ptr_array_new();
    for (; *specs; specs++)
        g_ptr_array_add(list, *specs);
    return list;
}

json_t *conda_solve(const ToolchainSettings *settings, char *const *specs, const char *driver, GError **error)
{
    g_auto(Conda) conda = {0};
    g_autofree char *unused_prefix = g_canonicalize_filename("store/.staging/solve", settings->folder);
    g_autoptr(GPtrArray) arguments = list_specs(specs);
    g_autoptr(json_t) report = NULL;
    if (!conda_start(&conda, settings, TOOLCHAIN_PACKAGES, driver, unused_prefix, error) ||
        !run_create(&conda, arguments, TRUE, &report, error))
        return NULL;
    json_t *packages = conda_report_packages(report);
    if (!packages)
        heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "`%s create --dry-run --json` listed no packages",
                    conda.program);
    return packages;
}

json_t *conda_install_packages(const ToolchainSettings *settings, char *const *specs, const char *driver,
                               const char *prefix, GError **error)
{
    g_auto(Conda) conda = {0};
    g_autoptr(GPtrArray) arguments = list_specs(specs);
    return conda_start(&conda, settings, TOOLCHAIN_PACKAGES, driver, prefix, error) &&
                   create(&conda, arguments, FALSE, error) && finish(&conda, platform_native(), error)
               ? conda_prefix_files(prefix, error)
               : NULL;
}

/* Asks the conda program for the channel's URL, since that depends on the user's settings. */
static char *channel_url(const Conda *conda, GError **error)
{
    if (strstr(conda->channel, "://"))
        return text_find("^(.*?)/*$", conda->channel);
    g_autofree char *output = subprocess_run_with((const char *[]){conda->program, "info", "--json", NULL},
                                                  conda->environment, CONDA_SECONDS, error);
    g_autoptr(json_t) info = output ? json_loads(output, 0, NULL) : NULL;
    const char *first = json_string_value(json_array_get(json_object_get(info, "channels"), 0));
    char *url = text_find("^(.+://.+)/[^/]+/?$", first);
    if (output && !url)
        heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE,
                    "`%s info` does not say where %s is; set toolchains.conda_channel to its URL",
                    conda->program, conda->channel);
    return url;
}

static gboolean write_explicit_list(const Conda *conda, json_t *files, const char *path, GError **error)
{
    g_autofree char *url = channel_url(conda, error);
    if (!url)
        return FALSE;
    g_autoptr(GString) list = g_string_new("@EXPLICIT\n");
    const char *file;
    json_t *hash;
    json_object_foreach (files, file, hash)
        g_string_append_printf(list, "%s/%s#%s\n", url, file, json_string_value(hash));
    return g_file_set_contents_full(path, list->str, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, error);
}

gboolean conda_install_files(const ToolchainSettings *settings, const ToolchainRequest *request,
                             json_t *files, const char *prefix, GError **error)
{
    g_auto(Conda) conda = {0};
    g_autofree char *list = g_strconcat(prefix, ".txt", NULL);
    g_autoptr(GPtrArray) arguments = g_ptr_array_new_with_free_func(g_free);
    add_spec(arguments, "--file=%s", list);
    return start_install(&conda, settings, request, prefix, error) &&
           write_explicit_list(&conda, files, list, error) && create(&conda, arguments, FALSE, error) &&
           finish(&conda, request->platform, error);
}
