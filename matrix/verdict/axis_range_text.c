#include "matrix/verdict/axis_range_text.h"

#include "matrix/model/axes.h"
#include "matrix/model/built_in_axes.h"
#include "matrix/model/each.h"

#include <string.h>

/* Where the other values lie, relative to the range of the chosen values. */
typedef struct {
    gboolean below;
    gboolean inside;
    gboolean above;
} Neighbours;

/* Looks only at the versions of `family`, so not at "none". A fat build counts as each of its architectures.
 */
static Neighbours find_neighbours(const GPtrArray *chosen, const GPtrArray *others, const char *family)
{
    Neighbours found = {0};
    EACH (const char, other, others) {
        if (!g_str_has_prefix(other, family) || !g_ascii_isdigit(other[strlen(family)]))
            continue;
        g_auto(GStrv) members = g_strsplit(other, "+", -1);
        for (char **member = members; *member; member++) {
            if (axis_value_compare(*member, chosen->pdata[0]) < 0)
                found.below = TRUE;
            else if (axis_value_compare(*member, chosen->pdata[chosen->len - 1]) > 0)
                found.above = TRUE;
            else
                found.inside = TRUE;
        }
    }
    return found;
}

/* Only versions have a meaningful order. "Debug" and the fat build "80+86" do not. */
static gboolean are_versions_of(const GPtrArray *values, const char *family)
{
    EACH (const char, value, values)
        if (!g_str_has_prefix(value, family) || !g_ascii_isdigit(value[strlen(family)]) || strchr(value, '+'))
            return FALSE;
    return TRUE;
}

/* `family` is what each value has before its version: "gcc-", or nothing. */
static gboolean append_range(GString *words, const char *name, const char *family, const GPtrArray *chosen,
                             const GPtrArray *others)
{
    Neighbours neighbours = find_neighbours(chosen, others, family);
    if (!are_versions_of(chosen, family) || neighbours.inside)
        return FALSE;
    const char *first = (const char *)chosen->pdata[0] + strlen(family);
    const char *last = (const char *)chosen->pdata[chosen->len - 1] + strlen(family);
    if (neighbours.below && neighbours.above)
        g_string_append_printf(words, "%s <= %s <= %s", first, name, last);
    else if (neighbours.below)
        g_string_append_printf(words, "%s >= %s", name, first);
    else if (neighbours.above)
        g_string_append_printf(words, "%s <= %s", name, last);
    else if (*family)
        g_string_append(words, name);
    else
        return FALSE;
    return TRUE;
}

static gboolean append_compiler_range(GString *words, const GPtrArray *chosen, const GPtrArray *others)
{
    const char *first = chosen->pdata[0];
    g_autofree char *name = g_strndup(first, strcspn(first, "-"));
    g_autofree char *family = g_strconcat(name, "-", NULL);
    return append_range(words, name, family, chosen, others);
}

void axis_range_text_append(GString *words, const char *axis, const GPtrArray *chosen,
                            const GPtrArray *others)
{
    gboolean is_compiler = g_str_equal(axis, AXIS_COMPILER);
    if (chosen->len == 1) {
        const BuiltInAxis *built_in = built_in_axis_find(axis);
        if (!built_in || *built_in->label_prefix)
            g_string_append_printf(words, "%s = ", axis);
        g_string_append(words, chosen->pdata[0]);
        return;
    }
    if (is_compiler ? append_compiler_range(words, chosen, others)
                    : append_range(words, axis, "", chosen, others))
        return;
    g_string_append_printf(words, "%s in {", axis);
    for (guint i = 0; i < chosen->len; i++)
        g_string_append_printf(words, "%s%s", i ? ", " : "", (const char *)chosen->pdata[i]);
    g_string_append_c(words, '}');
}
