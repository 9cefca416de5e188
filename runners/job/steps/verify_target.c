#include "runners/job/steps/verify_target.h"

#include "matrix/model/each.h"

void wrong_target_clear(WrongTarget *wrong)
{
    g_free(wrong->subject);
    g_free(wrong->message);
}

gboolean verify_target_fetch(const GPtrArray *compiles, WrongTarget *wrong)
{
    EACH (const Compile, compile, compiles) {
        if (!compile->succeeded)
            continue;
        *wrong = (WrongTarget){
            .subject = g_strdup("compiled in fetch"),
            .message = g_strdup_printf("fetch compiled %s, so every cell would hold one toolchain's code",
                                       compile->source),
            .hint = "fetch runs once for all cells. Only download there, and compile in the build step.",
        };
        return FALSE;
    }
    return TRUE;
}

/* nvcc does not report clang's patch level. */
static gboolean is_release_of(const char *release, const char *version)
{
    return g_str_has_prefix(version, release) && !g_ascii_isdigit(version[strlen(release)]);
}

gboolean verify_target_host(const GPtrArray *compiles, const Compiler *compiler, WrongTarget *wrong)
{
    const char *family = compiler->family == COMPILER_CLANG ? "clang" : "gcc";
    EACH (const Compile, compile, compiles) {
        const char *cpu = compile->cpu ? compile->cpu : compiler->cpu;
        if (!compile->succeeded ||
            (g_str_equal(compile->host_family, family) && g_str_equal(cpu, compiler->cpu) &&
             is_release_of(compile->host_version, compiler->version)))
            continue;
        *wrong = (WrongTarget){
            .subject = g_strdup("host compiler"),
            .message = g_strdup_printf(
                "%s was compiled with %s (%s %s for %s) as host compiler, not with %s %s for %s",
                compile->source, compile->host_program ? compile->host_program : "another",
                compile->host_family, compile->host_version, cpu, family, compiler->version, compiler->cpu),
            .hint = "The build picks its own host compiler. Give nvcc -ccbin \"$CUDAHOSTCXX\", or no -ccbin "
                    "at all.",
        };
        return FALSE;
    }
    return TRUE;
}

gboolean verify_target_is_built(const GPtrArray *compiles, const char *sm)
{
    EACH (const Compile, compile, compiles)
        if (compile->succeeded && (g_ptr_array_find_with_equal_func(compile->code, sm, g_str_equal, NULL) ||
                                   g_ptr_array_find_with_equal_func(compile->ptx, sm, g_str_equal, NULL)))
            return TRUE;
    return FALSE;
}

static int compare_architectures(gconstpointer a, gconstpointer b, G_GNUC_UNUSED gpointer context)
{
    return axis_value_compare(a, b);
}

/* "sm_75, sm_80", or "" if nothing was built. */
static char *list_built(const GPtrArray *compiles)
{
    g_autoptr(GTree) built = g_tree_new_with_data(compare_architectures, NULL);
    EACH (const Compile, compile, compiles) {
        if (!compile->succeeded)
            continue;
        EACH (char, sm, compile->ptx)
            if (!g_tree_lookup(built, sm))
                g_tree_insert(built, sm, "compute_");
        EACH (char, sm, compile->code)
            g_tree_insert(built, sm, "sm_");
    }
    GString *list = g_string_new(NULL);
    for (GTreeNode *node = g_tree_node_first(built); node; node = g_tree_node_next(node))
        g_string_append_printf(list, "%s%s%s", list->len ? ", " : "", (char *)g_tree_node_value(node),
                               (char *)g_tree_node_key(node));
    return g_string_free(list, FALSE);
}

gboolean verify_target_architectures(const GPtrArray *compiles, const Axes *axes, WrongTarget *wrong)
{
    g_auto(GStrv) wanted = axes_architectures(axes);
    g_autoptr(GString) missing = g_string_new(NULL);
    for (GStrv sm = wanted; *sm; sm++)
        if (!verify_target_is_built(compiles, *sm))
            g_string_append_printf(missing, "%ssm_%s", missing->len ? ", " : "", *sm);
    if (missing->len == 0)
        return TRUE;

    g_autofree char *built = list_built(compiles);
    if (*built)
        *wrong = (WrongTarget){
            .subject = g_strdup("architecture"),
            .message =
                g_strdup_printf("no device code was built for %s; it built %s instead", missing->str, built),
            .hint = "The build picks its own architectures. Hand it $CUDAARCHS or $NVCC_GENCODE, in the "
                    "build step "
                    "or through `env`.",
        };
    else
        *wrong = (WrongTarget){
            .subject = g_strdup("no device code"),
            .message = g_strdup_printf("no device code was built for %s: nvcc compiled no CUDA source",
                                       missing->str),
            .hint = "The build may have turned CUDA off. If it is meant to have no device code, set `verify: "
                    "false`.",
        };
    return FALSE;
}
