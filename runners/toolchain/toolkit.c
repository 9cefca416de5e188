#include "runners/toolchain/toolkit.h"

#include "matrix/model/error.h"
#include "matrix/model/text.h"
#include "matrix/recipe/toolkit_components.h"
#include "runners/system/fs.h"
#include "runners/system/subprocess.h"
#include "runners/toolchain/probe_cache.h"

#include <stdlib.h>
#include <string.h>

/* No earlier architecture has a variant. */
#define FIRST_SM_WITH_SUFFIX 90

static json_t *ask_version(const char *const *files, GError **error)
{
    g_autofree char *output = subprocess_run((const char *[]){files[0], "--version", NULL}, error);
    g_autofree char *version = text_find("release [0-9.]+, V([0-9]+\\.[0-9]+\\.[0-9]+)", output);
    if (output && !version)
        heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "`%s --version` names no CUDA release", files[0]);
    return version ? json_string(version) : NULL;
}

char *toolkit_version(const char *folder, const char *root, GError **error)
{
    g_autofree char *nvcc = g_build_filename(root, "bin", "nvcc", NULL);
    g_autoptr(json_t) version =
        probe_cache_get(folder, "nvcc version", (const char *[]){nvcc, NULL}, ask_version, error);
    return g_strdup(json_string_value(version));
}

char *toolkit_name(const char *version)
{
    g_autofree char *release = text_find("^([0-9]+\\.[0-9]+)", version);
    return g_strconcat("cuda-", release, NULL);
}

static int number_in(const char *pattern, const char *text)
{
    g_autofree char *digits = text_find(pattern, text);
    return digits ? (int)g_ascii_strtoll(digits, NULL, 10) : 0;
}

/* nvcc lists only the plain architectures, so ptxas is asked about each variant. ptxas refuses a variant that
 * it does not know, even when it is asked only for its version. */
static json_t *ask_archs(const char *const *files, GError **error)
{
    const char *nvcc = files[0], *ptxas = files[1];
    g_autofree char *listed = subprocess_run((const char *[]){nvcc, "--list-gpu-code", NULL}, NULL);
    if (!listed) /* CUDA 11.0 and earlier name them only here */
        listed = subprocess_run((const char *[]){ptxas, "--help", NULL}, error);
    if (!listed)
        return NULL;

    g_autoptr(json_t) archs = json_object();
    g_auto(GStrv) words = g_strsplit_set(listed, " \n',", -1);
    for (char **word = words; *word; word++) {
        int sm = g_str_has_prefix(*word, "sm_") ? number_in("^sm_([0-9]+)$", *word) : 0;
        if (sm)
            json_object_set_new(archs, *word + strlen("sm_"), json_true());
        for (const char *suffix = "af"; sm >= FIRST_SM_WITH_SUFFIX && *suffix; suffix++) {
            g_autofree char *flag = g_strdup_printf("-arch=sm_%d%c", sm, *suffix);
            g_autofree char *accepted =
                subprocess_run((const char *[]){ptxas, flag, "--version", NULL}, NULL);
            if (accepted)
                json_object_set_new(archs, flag + strlen("-arch=sm_"), json_true());
        }
    }
    return g_steal_pointer(&archs);
}

static gboolean read_archs(const char *folder, Toolkit *toolkit, GError **error)
{
    g_autofree char *nvcc = g_build_filename(toolkit->root, "bin", "nvcc", NULL);
    g_autofree char *ptxas = g_build_filename(toolkit->root, "bin", "ptxas", NULL);
    g_autoptr(json_t) archs =
        probe_cache_get(folder, "architectures", (const char *[]){nvcc, ptxas, NULL}, ask_archs, error);
    if (!archs)
        return FALSE;

    gsize count = 0;
    toolkit->archs = g_new0(char *, json_object_size(archs) + 1);
    for (void *at = json_object_iter(archs); at; at = json_object_iter_next(archs, at))
        toolkit->archs[count++] = g_strdup(json_object_iter_key(at));
    qsort(toolkit->archs, count, sizeof(char *), axis_value_sort);
    return TRUE;
}

/* The header has bounds for several kinds of clang. The bound for plain clang is recognised by its error
 * message. */
void toolkit_read_bounds(Toolkit *toolkit, const char *host_config)
{
    g_autofree char *gcc = text_find("^(#if .*__GNUC__.*)\\s+#error -- unsupported GNU version", host_config);
    g_autofree char *clang =
        text_find("^(#if .*__clang_major__.*)\\s+#error -- unsupported clang version", host_config);
    int first_refused = number_in("__clang_major__ *>= *([0-9]+)", clang);

    toolkit->oldest_gcc = number_in("__GNUC__ *< *([0-9]+)", gcc);
    toolkit->newest_gcc = number_in("__GNUC__ *> *([0-9]+)", gcc);
    toolkit->oldest_clang = number_in("__clang_major__ *< *([0-9]+)", clang);
    toolkit->newest_clang =
        first_refused ? first_refused - 1 : number_in("__clang_major__ *> *([0-9]+)", clang);
}

/* Finds the folder that holds the file: first under targets/, then among the `plain` folders. */
static char *find_part(const char *root, const char *const *plain, const char *file)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (const char *const *target = platform_native()->targets; *target; target++) {
        g_autofree char *part = g_build_filename("targets", *target, plain[0], NULL);
        g_strv_builder_add(builder, part);
    }
    g_strv_builder_addv(builder, (const char **)plain);

    g_auto(GStrv) parts = g_strv_builder_end(builder);
    for (char **part = parts; *part; part++) {
        g_autofree char *relative = g_build_filename(*part, file, NULL);
        if (fs_exists(root, relative))
            return g_strdup(*part);
    }
    return NULL;
}

/* A sandbox shows the root and /usr, so a part that is anywhere else would be missing there. */
static gboolean check_part(const char *root, const char *part, const char *what, GError **error)
{
    g_autofree char *path = g_build_filename(root, part, NULL);
    g_autofree char *real = part ? realpath(path, NULL) : NULL;
    if (!real)
        return heddle_fail(error, HEDDLE_ERROR_USAGE, "%s has no %s", root, what);
    if (!fs_contains(root, real) && !fs_contains("/usr", real))
        return heddle_fail(error, HEDDLE_ERROR_USAGE,
                           "%s leads out of the toolkit to %s, which a sandbox would not show", path, real);
    return TRUE;
}

static gboolean read_layout(Toolkit *toolkit, GError **error)
{
    const char *root = toolkit->root;
    if (g_str_has_suffix(root, "/" DEBIAN_TOOLKIT))
        return heddle_fail(error, HEDDLE_ERROR_USAGE,
                           "the distribution spreads it over %1$.*2$s; `heddle toolchain add %1$.*2$s` "
                           "gathers it in one folder",
                           root, (int)(strlen(root) - strlen("/" DEBIAN_TOOLKIT)));
    if (g_str_equal(root, "/usr"))
        return heddle_fail(error, HEDDLE_ERROR_USAGE, "it is mixed with the system's own files in /usr");

    toolkit->include_dir = find_part(root, (const char *[]){"include", NULL}, "crt/host_config.h");
    toolkit->lib_dir = find_part(root, (const char *[]){"lib", "lib64", NULL}, "libcudart_static.a");
    return check_part(root, "bin/nvcc", "bin/nvcc", error) &&
           check_part(root, "bin/ptxas", "bin/ptxas", error) &&
           check_part(root, "nvvm/bin/cicc", "nvvm/bin/cicc", error) &&
           check_part(root, toolkit->include_dir, "headers (include/crt/host_config.h)", error) &&
           check_part(root, toolkit->lib_dir, "runtime (libcudart_static.a)", error);
}

static gboolean read_headers(Toolkit *toolkit, GError **error)
{
    g_autofree char *include = g_build_filename(toolkit->root, toolkit->include_dir, NULL);
    g_autofree char *path = g_build_filename(include, "crt", "host_config.h", NULL);
    g_autofree char *host_config = NULL;
    if (!g_file_get_contents(path, &host_config, NULL, error))
        return FALSE;
    toolkit_read_bounds(toolkit, host_config);
    g_autofree char *runfile_cupti = g_build_filename(toolkit->root, RUNFILE_CUPTI "/include", NULL);
    toolkit->components = toolkit_components_in(include, runfile_cupti);
    return TRUE;
}

GStrv toolkit_components_in(const char *include, const char *other_include)
{
    g_autoptr(GStrvBuilder) present = g_strv_builder_new();
    for (const Component *component = COMPONENTS; component->name; component++)
        if (fs_exists(include, component->header) ||
            (other_include && fs_exists(other_include, component->header)))
            g_strv_builder_add(present, component->name);
    return g_strv_builder_end(present);
}

Toolkit *toolkit_probe(const char *folder, const char *root, GError **error)
{
    g_autoptr(Toolkit) toolkit = g_new0(Toolkit, 1);
    toolkit->root = g_strdup(root);
    toolkit->version = toolkit_version(folder, root, error);
    if (!toolkit->version || !read_layout(toolkit, error) || !read_headers(toolkit, error) ||
        !read_archs(folder, toolkit, error))
        return NULL;
    toolkit->name = toolkit_name(toolkit->version);
    toolkit->release = g_strdup(toolkit->name + strlen("cuda-"));
    return g_steal_pointer(&toolkit);
}

json_t *toolkit_machine_pin(const char *folder, const Toolkit *toolkit, GError **error)
{
    g_autofree char *cross = toolkit_cross_runtime(toolkit);
    g_autofree char *nvcc = g_build_filename(toolkit->root, "bin/nvcc", NULL);
    g_autofree char *cicc = g_build_filename(toolkit->root, "nvvm/bin/cicc", NULL);
    g_autofree char *ptxas = g_build_filename(toolkit->root, "bin/ptxas", NULL);
    g_autofree char *runtime = g_build_filename(toolkit->root, toolkit->lib_dir, "libcudart_static.a", NULL);
    g_autofree char *other = cross ? g_build_filename(cross, "lib/libcudart_static.a", NULL) : NULL;
    return probe_machine_pin(folder, toolkit->version,
                             (const char *[]){nvcc, cicc, ptxas, runtime, other, NULL}, error);
}

gboolean toolkit_link_targets(const char *root, GError **error)
{
    g_autofree char *native = g_build_filename(root, "targets", platform_native()->targets[0], NULL);
    g_autofree char *other = g_build_filename(root, "targets", platform_other()->targets[0], NULL);
    if (fs_exists(other, "include") && !fs_copy(root, "include", other, "", error))
        return FALSE;
    return fs_symlink(root, "lib64", "lib", error) && fs_symlink(native, "include", "../../include", error) &&
           fs_symlink(native, "lib", "../../lib", error);
}

char *toolkit_cross_runtime(const Toolkit *toolkit)
{
    for (const char *const *target = platform_other()->targets; *target; target++) {
        g_autofree char *path = g_build_filename(toolkit->root, "targets", *target, NULL);
        if (fs_exists(path, "lib/libcudart_static.a"))
            return realpath(path, NULL);
    }
    return NULL;
}

char *toolkit_lacks(const Toolkit *toolkit, char *const *components)
{
    GString *lacking = g_string_new(NULL);
    for (; components && *components; components++)
        if (!g_strv_contains((const char *const *)toolkit->components, *components))
            g_string_append_printf(lacking, "%s%s", lacking->len ? "," : "", *components);
    return g_string_free(lacking, lacking->len == 0);
}
