#include "runners/job/steps/line_patterns.h"

GRegex *line_pattern_regex(LinePattern *pattern)
{
    if (!pattern->compiled)
        pattern->compiled = g_regex_new(pattern->text, G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL);
    return pattern->compiled;
}

gboolean line_pattern_match(LinePattern *pattern, const char *line, GStrv *groups)
{
    g_autoptr(GMatchInfo) info = NULL;
    if (!g_regex_match(line_pattern_regex(pattern), line, 0, &info))
        return FALSE;
    if (groups) {
        g_strfreev(*groups);
        *groups = g_match_info_fetch_all(info);
    }
    return TRUE;
}
