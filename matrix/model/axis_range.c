#include "matrix/model/axis_range.h"

#include "matrix/model/axes.h"

gboolean axis_range_is_range(const char *text)
{
    text += strspn(text, " ");
    return *text == '<' || *text == '>';
}

/* Returns the version's next number, or 0 after its last, and moves past it. */
static guint64 take_number(const char **version)
{
    if (!g_ascii_isdigit(**version))
        return 0;
    char *end = NULL;
    guint64 number = g_ascii_strtoull(*version, &end, 10);
    *version = end + (*end == '.');
    return number;
}

static int compare_versions(const char *a, const char *b)
{
    while (g_ascii_isdigit(*a) || g_ascii_isdigit(*b)) {
        guint64 left = take_number(&a), right = take_number(&b);
        if (left != right)
            return left < right ? -1 : 1;
    }
    return 0;
}

static gboolean bound_holds(const char *bound, const char *value)
{
    if (*bound != '<' && *bound != '>')
        return FALSE;
    gboolean inclusive = bound[1] == '=';
    const char *limit = bound + 1 + inclusive;
    gsize prefix = strcspn(limit, G_CSET_DIGITS);
    if (strncmp(limit, value, prefix) != 0 || !g_ascii_isdigit(value[prefix]))
        return FALSE;
    int order = compare_versions(value + prefix, limit + prefix);
    return order == 0 ? inclusive : (order > 0) == (*bound == '>');
}

static const char *after(const char *text, char separator)
{
    const char *found = strchr(text, separator);
    return found ? found + 1 : NULL;
}

gboolean axis_range_holds(const char *axis, const char *range, const char *value)
{
    gboolean may_be_fat = g_str_equal(axis, AXIS_SM);
    for (const char *member = value; member; member = may_be_fat ? after(member, '+') : NULL)
        for (const char *bound = range; bound; bound = after(bound, ','))
            if (!bound_holds(bound, member))
                return FALSE;
    return TRUE;
}
