#include "daemon/http/range.h"

Range range_parse(const char *header, gint64 size)
{
    Range whole = {RANGE_WHOLE, 0, size};
    if (!header ||
        !g_regex_match_simple("\\Abytes=(\\d+-\\d*|-\\d+)\\z", header, G_REGEX_CASELESS | G_REGEX_RAW, 0))
        return whole;

    /* A number that overflows is read as G_MAXINT64, which has the same effect here. */
    const char *first = strchr(header, '=') + 1, *last = strchr(header, '-') + 1;
    gint64 start = g_ascii_strtoll(first, NULL, 10),
           end = *last ? g_ascii_strtoll(last, NULL, 10) : G_MAXINT64;
    if (*first == '-') {
        start = size - MIN(end, size);
        end = G_MAXINT64;
    }
    if (end < start)
        return whole;
    if (start >= size)
        return (Range){RANGE_UNSATISFIABLE, 0, 0};
    return (Range){RANGE_PART, start, MIN(end, size - 1) - start + 1};
}
