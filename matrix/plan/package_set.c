#include "matrix/plan/package_set.h"

#include "matrix/model/each.h"
#include "matrix/model/text.h"

#include <string.h>

/* Other packages bring PyTorch along, and a build that uses it needs its CUDA half just the same. */
#define PYTORCH "pytorch"

PackageSet *package_set_new(const Recipe *own, const Axes *axes)
{
    g_auto(GStrv) specs = recipe_packages(own, axes);
    if (!*specs)
        return NULL;
    PackageSet *set = g_new0(PackageSet, 1);
    set->cuda = g_strdup(axes_get(axes, AXIS_CUDA));
    set->key = package_set_key(specs, set->cuda);
    set->specs = g_steal_pointer(&specs);
    return set;
}

void package_set_free(PackageSet *set)
{
    if (!set)
        return;
    g_free(set->key);
    g_strfreev(set->specs);
    g_free(set->cuda);
    g_free(set->root);
    json_decref(set->pin);
    g_strfreev(set->tools);
    g_free(set->problem);
    g_free(set);
}

char *package_set_key(char *const *specs, const char *cuda)
{
    g_autofree char *joined = g_strjoinv(" ", (char **)specs);
    return g_strconcat(PACKAGES_KEY "/", cuda ? "cuda-" : "any", cuda ? cuda : "", "/", joined, NULL);
}

const PackageSet *package_sets_find(const GPtrArray *sets, const char *key)
{
    EACH (const PackageSet, set, sets)
        if (g_str_equal(set->key, key))
            return set;
    return NULL;
}

/* On conda-forge, whatever uses CUDA depends on one of these two packages. */
char *package_files_cuda(json_t *files)
{
    g_autoptr(GRegex) marker = g_regex_new("/(?:cuda-version|cudatoolkit)-(\\d+\\.\\d+)", 0, 0, NULL);
    const char *file;
    json_t *hash;
    json_object_foreach (files, file, hash) {
        g_autoptr(GMatchInfo) match = NULL;
        if (g_regex_match(marker, file, 0, &match))
            return g_match_info_fetch(match, 1);
    }
    return NULL;
}

static gboolean wants_cuda_build(char *const *specs, const char *name)
{
    gboolean named = FALSE, any_says_cpu = FALSE;
    for (; *specs; specs++) {
        gboolean says_cpu = strstr(*specs, "cpu") != NULL;
        if (strcspn(*specs, "=<>!~") == strlen(name) && g_str_has_prefix(*specs, name)) {
            if (says_cpu)
                return FALSE;
            named = TRUE;
        }
        any_says_cpu |= says_cpu && strstr(*specs, "torch");
    }
    return g_str_equal(name, PYTORCH) ? !any_says_cpu : named;
}

/* A file is SUBDIR/NAME-VERSION-BUILD.conda, and conda-forge writes "cpu" or "cuda" into the BUILD of a
 * package that has both kinds. */
GStrv package_files_cpu_builds(json_t *files, char *const *specs)
{
    g_autoptr(GRegex) cpu_build = g_regex_new("/(.+)-[^-]+-[^-]*cpu[^-]*\\z", 0, 0, NULL);
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    const char *file;
    json_t *hash;
    json_object_foreach (files, file, hash) {
        g_autoptr(GMatchInfo) match = NULL;
        g_autofree char *name =
            g_regex_match(cpu_build, file, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
        if (name && wants_cuda_build(specs, name))
            g_strv_builder_add(names, name);
    }
    return g_strv_builder_end(names);
}

gboolean package_files_suit(json_t *files, char *const *specs, const char *cuda)
{
    g_autofree char *built_for = package_files_cuda(files);
    g_auto(GStrv) cpu_builds = package_files_cpu_builds(files, specs);
    return (!built_for || g_strcmp0(built_for, cuda) == 0) &&
           (!*cpu_builds || g_strcmp0(cuda, CUDA_NONE) == 0);
}

char *package_set_explain_mismatch(const PackageSet *set)
{
    json_t *files = set ? json_object_get(set->pin, "files") : NULL;
    if (!set || g_str_equal(set->cuda, CUDA_NONE) || package_files_suit(files, set->specs, set->cuda))
        return NULL;
    g_autofree char *built_for = package_files_cuda(files);
    if (built_for && !g_str_equal(built_for, set->cuda))
        return g_strdup_printf(
            "the locked packages are built for CUDA %s, not for this cell's %s; run `heddle "
            "toolchain lock` to pin a set for each toolkit",
            built_for, set->cuda);
    g_auto(GStrv) cpu_builds = package_files_cpu_builds(files, set->specs);
    return g_strdup_printf("the package %s is a build for the CPU alone; %s", cpu_builds[0],
                           peek_text(set->pin, "cuda")
                               ? "the channel has no other, and `=*=*cpu*` after its name accepts that"
                               : "run `heddle toolchain lock` to pin its CUDA build");
}

json_t *package_set_to_json(const PackageSet *set)
{
    return json_pack("{so ss so sO? so so sb}", "specs", encode_strv(set->specs), "cuda", set->cuda, "root",
                     encode_text(set->root), "pin", set->pin, "tools", encode_strv(set->tools), "problem",
                     encode_text(set->problem), "unsupported", set->unsupported);
}

PackageSet *package_set_from_json(const json_t *json)
{
    json_t *pin = json_object_get(json, "pin");
    PackageSet *set = g_new(PackageSet, 1);
    *set = (PackageSet){
        .specs = decode_strv(json, "specs"),
        .cuda = decode_text(json, "cuda"),
        .root = decode_text(json, "root"),
        .pin = json_is_object(pin) ? json_incref(pin) : NULL,
        .tools = decode_strv(json, "tools"),
        .problem = decode_text(json, "problem"),
        .unsupported = decode_boolean(json, "unsupported"),
    };
    set->key = package_set_key(set->specs, set->cuda);
    return set;
}
