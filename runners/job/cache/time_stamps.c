#include "runners/job/cache/time_stamps.h"

#define WEEKDAY "(?:[A-Z][a-z]{2},? )?"
#define MONTH "[A-Z][a-z]{2}"
/* As in 2026-03-01T07:05:31.25, "Sun Mar  1 07:05:31 UTC 2026" and "Sun, 01 Mar 2026 07:05:31". */
#define DATE "(?:\\d{4}[-/]\\d\\d[-/]\\d\\d[T _]|" WEEKDAY MONTH " +\\d+ |" WEEKDAY "\\d+ " MONTH " \\d{4} )"
#define TIME_OF_DAY "\\d\\d:\\d\\d:\\d\\d(?:[.,]\\d+)?(?:(?: [A-Z]{3,4})? 20\\d\\d)?"
#define SECONDS "(\\d{10})(?:\\.\\d+|(?:\\d{3}){1,3})?"

static gboolean replace(const GMatchInfo *match, GString *result, gpointer context)
{
    const TimeRange *run = context;
    g_autofree char *digits = g_match_info_fetch(match, 1);
    gint64 seconds = digits && *digits ? g_ascii_strtoll(digits, NULL, 10) : run->first;
    if (seconds < run->first || seconds > run->last) {
        g_autofree char *number = g_match_info_fetch(match, 0);
        g_string_append(result, number);
    }
    return FALSE;
}

char *time_stamps_remove(const char *text, TimeRange run)
{
    static GRegex *pattern;
    if (g_once_init_enter(&pattern))
        g_once_init_leave(&pattern, g_regex_new("(?<!\\d)(?:" DATE "?" TIME_OF_DAY "|" SECONDS ")(?!\\d)",
                                                G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL));
    char *rest = g_regex_replace_eval(pattern, text, -1, 0, 0, replace, &run, NULL);
    return rest ? rest : g_strdup(text);
}
