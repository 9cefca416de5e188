#include "matrix/recipe/cron.h"

#include "matrix/model/error.h"

#include <time.h>

#define DAY_SECONDS (24 * 3600)
/* The longest wait is for a 29 February, across a century. */
#define HORIZON_SECONDS (9L * 366 * DAY_SECONDS)

enum {
    MINUTE,
    HOUR,
    DAY,
    MONTH,
    WEEKDAY
};

static const struct {
    const char *name;
    guint least, most;
    const char *words; /* three-letter names for the values, starting at `least` */
} FIELDS[] = {
    [MINUTE] = {"minute", 0, 59, ""},
    [HOUR] = {"hour", 0, 23, ""},
    [DAY] = {"day of the month", 1, 31, ""},
    [MONTH] = {"month", 1, 12, "janfebmaraprmayjunjulaugsepoctnovdec"},
    [WEEKDAY] = {"day of the week", 0, 7, "sunmontuewedthufrisat"},
};

static gboolean parse_value(guint field, const char *text, guint64 *value)
{
    for (const char *word = FIELDS[field].words; *word && strlen(text) == 3; word += 3) {
        *value = FIELDS[field].least + (word - FIELDS[field].words) / 3;
        if (g_ascii_strncasecmp(word, text, 3) == 0)
            return TRUE;
    }
    return g_ascii_string_to_unsigned(text, 10, FIELDS[field].least, FIELDS[field].most, value, NULL);
}

/* *, VALUE or FROM-TO, with an optional /STEP. VALUE/STEP runs to the field's end. */
static gboolean add_range(guint field, const char *text, guint64 *values)
{
    g_auto(GStrv) stepped = g_strsplit(text, "/", 2);
    guint64 from = FIELDS[field].least, to = FIELDS[field].most, step = 1;
    if (!stepped[0] || !*stepped[0] ||
        (stepped[1] && !g_ascii_string_to_unsigned(stepped[1], 10, 1, FIELDS[field].most, &step, NULL)))
        return FALSE;
    if (!g_str_equal(stepped[0], "*")) {
        g_auto(GStrv) ends = g_strsplit(stepped[0], "-", 2);
        if (!parse_value(field, ends[0], &from) || (ends[1] && !parse_value(field, ends[1], &to)))
            return FALSE;
        if (!ends[1] && !stepped[1])
            to = from;
    }
    for (guint64 value = from; value <= to; value += step)
        *values |= (guint64)1 << (field == WEEKDAY ? value % 7 : value);
    return from <= to;
}

gboolean cron_parse(Cron *cron, const char *text, GError **error)
{
    g_autofree char *trimmed = g_strstrip(g_strdup(text));
    g_auto(GStrv) fields = g_regex_split_simple("\\s+", trimmed, 0, 0);
    if (g_strv_length(fields) != CRON_FIELD_COUNT)
        return heddle_fail(error, HEDDLE_ERROR_RECIPE,
                           "a schedule has the five fields of cron, like \"0 3 * * *\" for 03:00 each day");
    *cron = (Cron){.either_day = *fields[DAY] != '*' && *fields[WEEKDAY] != '*'};
    for (guint i = 0; fields[i]; i++) {
        g_auto(GStrv) ranges = g_strsplit(fields[i], ",", -1);
        for (char **range = ranges; *range; range++)
            if (!add_range(i, *range, &cron->values[i]))
                return heddle_fail(error, HEDDLE_ERROR_RECIPE,
                                   "\"%s\" is no %s; expected *, or values from %u to %u", *range,
                                   FIELDS[i].name, FIELDS[i].least, FIELDS[i].most);
    }
    return TRUE;
}

static gboolean has(const Cron *cron, guint field, int value)
{
    return (cron->values[field] >> value & 1) != 0;
}

static gboolean names_day(const Cron *cron, const struct tm *time)
{
    gboolean day = has(cron, DAY, time->tm_mday), weekday = has(cron, WEEKDAY, time->tm_wday);
    return has(cron, MONTH, time->tm_mon + 1) && (cron->either_day ? day || weekday : day && weekday);
}

gint64 cron_next(const Cron *cron, gint64 after)
{
    for (time_t at = after - after % 60 + 60; at < after + HORIZON_SECONDS;) {
        struct tm time;
        gmtime_r(&at, &time);
        if (!names_day(cron, &time))
            at += DAY_SECONDS - at % DAY_SECONDS;
        else if (has(cron, HOUR, time.tm_hour) && has(cron, MINUTE, time.tm_min))
            return at;
        else
            at += 60;
    }
    return 0;
}
