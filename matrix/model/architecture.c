#include "matrix/model/architecture.h"

#include <string.h>

gboolean architecture_is_for(const char *built, const char *label)
{
    if (!g_str_has_prefix(built, label))
        return FALSE;
    const char *suffix = built + strlen(label);
    return !*suffix || (g_ascii_isalpha(*suffix) && *label && g_ascii_isdigit(suffix[-1]));
}

gboolean architecture_runs_on(const char *built, gboolean is_ptx, int card)
{
    char *suffix;
    gint64 number = g_ascii_strtoll(built, &suffix, 10);
    if (*suffix == 'a')
        return number == card;
    return number <= card && (number / 10 == card / 10 || (is_ptx && !*suffix));
}
