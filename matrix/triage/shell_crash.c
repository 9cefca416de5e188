#include "matrix/triage/shell_crash.h"

#include <string.h>

/* `|| true` and `|| echo failed` drop the status. */
#define TESTS_STATUS                                                 \
    "(?:^|[;&|({]|\\bdo|\\bthen)\\s*(?:if|elif|while|until|!)\\s|&&" \
    "|\\|\\|(?!\\s*(?:true\\b|:|echo\\b|printf\\b|continue\\b))"
#define READS_STATUS "\\$\\{?(?:\\?|PIPESTATUS)"

char *shell_crash_find_script(const char *report, gint64 *line)
{
    g_autoptr(GRegex) pattern = g_regex_new("^" SHELL_CRASH_BASH, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(pattern, report, 0, &match))
        return NULL;
    g_autofree char *number = g_match_info_fetch_named(match, "line");
    *line = g_ascii_strtoll(number, NULL, 10);
    return g_match_info_fetch_named(match, "script");
}

static gboolean has(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_RAW, 0);
}

static gboolean is_blank(const char *line)
{
    return has("^\\s*(?:#|$)", line);
}

gboolean shell_crash_is_expected(const char *script, gint64 line)
{
    g_auto(GStrv) lines = g_strsplit(script, "\n", 0);
    if (line < 1 || line > g_strv_length(lines))
        return FALSE;
    GStrv first = lines + line - 1;
    while (first > lines && g_str_has_suffix(first[-1], "\\"))
        first--;
    GStrv next = first;
    do {
        if (has(TESTS_STATUS, *next) || has(READS_STATUS, *next))
            return TRUE;
    } while (g_str_has_suffix(*next++, "\\") && *next);
    while (*next && is_blank(*next))
        next++;
    /* A script that stops at a failure has gone on, so a caller of this line's function tests the status. */
    return (*next && has(READS_STATUS, *next)) || has("(?m)^\\s*set +-[a-z]*e|\\A#!.* -[a-z]*e", script);
}
