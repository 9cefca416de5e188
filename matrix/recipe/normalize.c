#include "matrix/recipe/normalize.h"

#include "matrix/model/axis_range.h"
#include "matrix/model/built_in_axes.h"
#include "matrix/model/suggest_name.h"
#include "matrix/recipe/architectures.h"

#include <stdlib.h>
#include <string.h>

/* `text` is in lower case, with no space around it. Returns the canonical value, or NULL. With NULL, it
 * may set `advice` to something better than the default. */
typedef char *Normalizer(const char *text, char **advice);

/* The whole match and then its groups, or NULL. A group that took no part is empty. */
static GStrv capture(const char *pattern, const char *text)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(regex, text, 0, &match) ? g_match_info_fetch_all(match) : NULL;
}

static char *normalize_cuda(const char *text, char **advice)
{
    if (g_str_equal(text, CUDA_NONE) || g_str_equal(text, "cuda-" CUDA_NONE))
        return g_strdup(CUDA_NONE);
    g_auto(GStrv) part = capture("^(?:cuda[-_ ]?|v)?([1-9]\\d?)(?:\\.(0|[1-9]\\d?))?((?:\\.\\d+)*)$", text);
    if (!part)
        return NULL;
    if (!*part[2])
        *advice = g_strdup_printf("a release has two numbers: did you mean \"%s.0\"?", part[1]);
    else if (*part[3])
        *advice = g_strdup_printf("did you mean \"%s.%s\"? `heddle toolchain lock` pins the exact version",
                                  part[1], part[2]);
    return *advice ? NULL : g_strdup_printf("%s.%s", part[1], part[2]);
}

static char *normalize_compiler(const char *text, char **advice)
{
    static const char *const PROGRAMS[] = {"gcc", "g++", "clang", "clang++", NULL};
    g_auto(GStrv) part = capture("^([a-z+]+)[-_ @]?([1-9]\\d?)((?:\\.\\d+)*)$", text);
    const char *program = part ? suggest_name_closest(part[1], PROGRAMS) : NULL;
    if (!program)
        return NULL;
    g_autofree char *name = g_strdup_printf("%s-%s", program[0] == 'g' ? "gcc" : "clang", part[2]);
    if (g_str_equal(program, part[1]) && !*part[3])
        return g_steal_pointer(&name);
    *advice = g_strdup_printf("did you mean \"%s\"?", name);
    return NULL;
}

static char *normalize_cpu(const char *text, char **advice)
{
    static const char *const X86_64[] = {"x86_64", "amd64", "x86-64", "x64", NULL};
    static const char *const AARCH64[] = {"aarch64", "arm64", "sbsa", NULL};
    if (g_strv_contains(X86_64, text))
        return g_strdup(X86_64[0]);
    if (g_strv_contains(AARCH64, text))
        return g_strdup(AARCH64[0]);
    *advice = suggest_name(text, (const char *[]){X86_64[0], AARCH64[0], NULL});
    return NULL;
}

static char *normalize_architecture(const char *text, char **advice)
{
    g_auto(GStrv) part = capture("^ *(?:(?:sm|compute)[-_ ]?)?([1-9]\\d?)\\.?(\\d)([af]?) *$", text);
    if (!part)
        return NULL;
    g_autofree char *sm = g_strconcat(part[1], part[2], part[3], NULL);
    if (architecture_is_plausible(sm))
        return g_steal_pointer(&sm);

    const char *below = ARCHITECTURES[0].sm;
    g_autofree char *tenfold = g_strconcat(sm, "0", NULL);
    for (const Architecture *known = ARCHITECTURES; known->sm && axis_value_compare(known->sm, sm) < 0;
         known++)
        below = known->sm;
    *advice = g_strdup_printf("NVIDIA has no sm_%s; did you mean \"%s\"?", sm,
                              architecture_find(tenfold) ? tenfold : below);
    return NULL;
}

/* Takes the separators of CUDAARCHS and TORCH_CUDA_ARCH_LIST too. Their "+PTX" is implied. */
static char *normalize_sm(const char *text, char **advice)
{
    g_auto(GStrv) members = g_strsplit_set(text, "+;", -1);
    g_autoptr(GPtrArray) sms = g_ptr_array_new_null_terminated(1, g_free, TRUE);
    for (char **member = members; *member; member++) {
        if (member != members && g_str_equal(*member, "ptx"))
            continue;
        g_autofree char *sm = normalize_architecture(*member, advice);
        if (!sm)
            return NULL;
        if (!g_ptr_array_find_with_equal_func(sms, sm, g_str_equal, NULL))
            g_ptr_array_add(sms, g_steal_pointer(&sm));
    }
    g_ptr_array_sort(sms, axis_value_sort);
    return sms->len ? g_strjoinv("+", (char **)sms->pdata) : NULL;
}

static char *normalize_var(const char *axis, const char *text, GError **error)
{
    if (strlen(text) <= VAR_MAX_BYTES && g_utf8_validate(text, -1, NULL) &&
        !g_regex_match_simple("\\p{Cc}", text, 0, 0))
        return g_strdup(text);
    heddle_fail(error, HEDDLE_ERROR_USAGE, "a value of %s must be one line of text, of at most %d bytes",
                axis, VAR_MAX_BYTES);
    return NULL;
}

char *normalize_axis_value(const char *axis, const char *text, GError **error)
{
    static Normalizer *const NORMALIZERS[] = {
        [BUILT_IN_CUDA] = normalize_cuda,
        [BUILT_IN_COMPILER] = normalize_compiler,
        [BUILT_IN_CPU] = normalize_cpu,
        [BUILT_IN_SM] = normalize_sm,
    };
    G_STATIC_ASSERT(G_N_ELEMENTS(NORMALIZERS) == BUILT_IN_DEVICE);
    const BuiltInAxis *built_in = built_in_axis_find(axis);
    /* The name may be a var's. The recipe checks the values of an optional axis. */
    if (!built_in || built_in->optional)
        return normalize_var(axis, text, error);
    g_autofree char *plain = g_strstrip(g_ascii_strdown(text, -1)), *advice = NULL;
    char *value = NORMALIZERS[built_in->id](plain, &advice);
    if (value)
        return value;
    const char *way_out = advice ? advice : built_in->advice;
    if (axis_range_is_range(text))
        way_out = "a range only selects among cells, so name each value here";
    else if (strchr(text, ','))
        way_out = "give one value at a time; in a recipe, put several in [brackets]";
    heddle_fail(error, HEDDLE_ERROR_USAGE, "unknown %s \"%s\"; %s", built_in->noun, text, way_out);
    return NULL;
}

/* `text` is what follows the operator. */
static char *normalize_bound(const char *axis, const char *text, GError **error)
{
    gboolean is_number = !text[strspn(text, G_CSET_DIGITS)];
    if (g_str_equal(axis, AXIS_CUDA) && is_number)
        return g_strconcat(text, ".0", NULL);
    g_autofree char *value = normalize_axis_value(axis, text, error);
    if (!value)
        return NULL;
    g_auto(GStrv) part =
        capture(g_str_equal(axis, AXIS_SM) ? "^(\\d+)[af]?$" : "^(\\D*\\d+(?:\\.\\d+)*)$", value);
    if (part && *value != '=' && !g_str_equal(axis, AXIS_CPU))
        return g_strdup(part[1]);
    heddle_fail(error, HEDDLE_ERROR_USAGE,
                "\"%s\" cannot bound a range, since it is not one version; list the values of %s instead",
                text, axis);
    return NULL;
}

char *normalize_axis_range(const char *axis, const char *text, GError **error)
{
    g_auto(GStrv) bounds = g_regex_split_simple(" *, *| +(?=[<>])", text + strspn(text, " "), G_REGEX_RAW, 0);
    g_autoptr(GString) range = g_string_new(NULL);
    for (char **bound = bounds; *bound; bound++) {
        g_auto(GStrv) part = capture("^([<>]=?+) *([^<> ]+) *$", *bound);
        if (!part || bound - bounds >= 2) {
            heddle_fail(
                error, HEDDLE_ERROR_USAGE,
                "\"%s\" is not a range; write one or two bounds with >=, >, <= or <, like \">=12.4,<13.0\"",
                text);
            return NULL;
        }
        g_autofree char *limit = normalize_bound(axis, part[2], error);
        if (!limit)
            return NULL;
        g_string_append_printf(range, "%s%s%s", range->len ? "," : "", part[1], limit);
    }
    return g_strdup(range->str);
}
