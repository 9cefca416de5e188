#include "daemon/cli/toolchain_list.h"

#include "daemon/cli/commands.h"
#include "matrix/model/each.h"
#include "runners/toolchain/lock_file.h"
#include "runners/toolchain/toolkit.h"

#include <stdio.h>
#include <string.h>

static gboolean is_in_use(const GPtrArray *catalog, const Toolchain *toolchain)
{
    return !toolchain->problem && catalog_find(catalog, toolchain->key) == toolchain;
}

static int compare_toolchains(gconstpointer left, gconstpointer right)
{
    const Toolchain *a = *(Toolchain *const *)left, *b = *(Toolchain *const *)right;
    int kinds = (int)toolchain_kind_of_key(a->key) - (int)toolchain_kind_of_key(b->key);
    return kinds ? kinds : axis_value_compare(a->key, b->key);
}

GPtrArray *toolchains_in_use(const GPtrArray *catalog)
{
    GPtrArray *in_use = g_ptr_array_new();
    EACH (Toolchain, toolchain, catalog)
        if (is_in_use(catalog, toolchain))
            g_ptr_array_add(in_use, toolchain);
    g_ptr_array_sort(in_use, compare_toolchains);
    return in_use;
}

const char *toolchain_source(const Toolchain *toolchain)
{
    if (toolchain->origin != ORIGIN_ADDED && peek_text(toolchain->pin, "source") &&
        !pin_is_from(toolchain->pin, SOURCE_MACHINE))
        return peek_text(toolchain->pin, "source");
    return toolchain->origin == ORIGIN_FOUND ? "found" : "added";
}

char *toolkit_describe(const Toolkit *toolkit)
{
    GString *text = g_string_new(NULL);
    guint count = g_strv_length(toolkit->archs);
    if (count > 0)
        g_string_printf(text, "sm_%s to sm_%.*s", toolkit->archs[0],
                        (int)strcspn(toolkit->archs[count - 1], "af"), toolkit->archs[count - 1]);
    if (toolkit->newest_gcc)
        g_string_append_printf(text, ", gcc up to %d", toolkit->newest_gcc);
    if (toolkit->newest_clang)
        g_string_append_printf(text, ", clang up to %d", toolkit->newest_clang);
    return g_string_free(text, FALSE);
}

static char *name_of(const Toolchain *toolchain)
{
    return toolchain->key ? g_strndup(toolchain->key, strcspn(toolchain->key, "/")) : g_strdup("cuda");
}

/* The CPUs for which the toolchain can make programs that run. */
static GStrv cpus_of(const Toolchain *toolchain)
{
    g_autofree char *runtime = toolchain->toolkit ? toolkit_cross_runtime(toolchain->toolkit) : NULL;
    const char *first = toolchain->compiler ? toolchain->compiler->cpu : platform_native()->cpu;
    return g_strdupv((char *[]){(char *)first, runtime ? (char *)platform_other()->cpu : NULL, NULL});
}

static json_t *toolchain_to_json(const Toolchain *toolchain)
{
    g_autofree char *name = name_of(toolchain);
    g_auto(GStrv) cpus = cpus_of(toolchain);
    json_t *json =
        json_pack("{so ss? so ss so so}", "name", encode_text(name), "version", toolchain_version(toolchain),
                  "cpus", encode_strv(cpus), "source", toolchain_source(toolchain), "root",
                  encode_text(toolchain->root), "problem", encode_text(toolchain->problem));
    json_object_set_new(json, "fallback", json_boolean(toolchain->origin == ORIGIN_FALLBACK));
    const Toolkit *toolkit = toolchain->toolkit;
    if (toolkit)
        json_object_update_new(json, json_pack("{so so si si}", "archs", encode_strv(toolkit->archs),
                                               "components", encode_strv(toolkit->components), "newest_gcc",
                                               toolkit->newest_gcc, "newest_clang", toolkit->newest_clang));
    return json;
}

json_t *catalog_to_json(const GPtrArray *catalog)
{
    g_autoptr(GPtrArray) in_use = toolchains_in_use(catalog);
    json_t *others = json_array();
    EACH (const Toolchain, toolchain, catalog)
        if (!is_in_use(catalog, toolchain))
            json_array_append_new(others, toolchain_to_json(toolchain));
    return json_pack("{so so}", "items", encode_list(in_use, (Encoder)toolchain_to_json), "others", others);
}

#define ROW "%-10s %-9s %-15s %-12s %s\n"

static void print_row(const Toolchain *toolchain)
{
    g_autofree char *name = name_of(toolchain);
    g_auto(GStrv) cpus = cpus_of(toolchain);
    g_autofree char *joined = g_strjoinv(",", cpus);
    g_autofree char *root = cli_printable(toolchain->root);
    printf(ROW, name, toolchain->problem ? "-" : toolchain_version(toolchain), joined,
           toolchain_source(toolchain), root);

    if (toolchain->problem) {
        g_autofree char *problem = cli_printable(toolchain->problem);
        printf("%10s cannot be used: %s\n", "", problem);
    } else if (toolchain->toolkit) {
        g_autofree char *description = toolkit_describe(toolchain->toolkit);
        g_autofree char *components = g_strjoinv(", ", toolchain->toolkit->components);
        printf("%10s %s%s%s\n", "", description, *components ? "; with " : "", components);
    }
}

static void print_others(const GPtrArray *catalog, gboolean fallbacks, const char *heading)
{
    EACH (const Toolchain, toolchain, catalog) {
        if (is_in_use(catalog, toolchain) || (toolchain->origin == ORIGIN_FALLBACK) != fallbacks)
            continue;
        if (heading)
            printf("\n%s\n", heading);
        heading = NULL;
        print_row(toolchain);
    }
}

void catalog_print(const GPtrArray *catalog)
{
    g_autoptr(GPtrArray) in_use = toolchains_in_use(catalog);
    printf(ROW, "NAME", "VERSION", "CPU", "SOURCE", "FOLDER");
    EACH (const Toolchain, toolchain, in_use)
        print_row(toolchain);
    print_others(catalog, TRUE,
                 "Fallbacks, for toolkits that cannot use the machine's compiler of that name:");
    print_others(catalog, FALSE, "Not in use, unless a lock asks for one:");
    if (!catalog_default_cuda(catalog))
        puts("\nThere is no CUDA toolkit yet: run `heddle toolchain install cuda-12.9`.");
}

/* NULL for a set that serves every toolkit. */
static char *release_of(const json_t *pin)
{
    return peek_text(pin, "cuda") ? decode_text(pin, "cuda")
                                  : package_files_cuda(json_object_get(pin, "files"));
}

static json_t *stored_set_to_json(const Toolchain *set)
{
    g_autofree char *release = release_of(set->pin);
    g_auto(GStrv) specs = decode_strv(set->pin, "specs");
    return json_pack("{so so so sb so}", "specs", encode_strv(specs), "cuda", encode_text(release), "root",
                     encode_text(set->root), "only_for_locks", set->origin == ORIGIN_KEPT, "unsupported",
                     encode_text(pin_unsupported(set->pin)));
}

json_t *package_sets_to_json(const GPtrArray *sets)
{
    return encode_list(sets, (Encoder)stored_set_to_json);
}

void package_sets_print(const GPtrArray *sets)
{
    if (sets->len > 0)
        puts("\nSets of packages:");
    EACH (const Toolchain, set, sets) {
        g_auto(GStrv) specs = decode_strv(set->pin, "specs");
        g_autofree char *joined = g_strjoinv(", ", specs), *release = release_of(set->pin);
        print_coloured(NULL, "%s for %s%s%s\n%10s %s\n", joined, release ? "CUDA " : "any toolkit",
                       release ? release : "", set->origin == ORIGIN_KEPT ? ", if a lock asks for it" : "",
                       "", pin_unsupported(set->pin) ? "no such build exists" : set->root);
    }
}
