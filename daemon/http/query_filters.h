/* The query parameters that several lists share. */
#pragma once

#include "daemon/http/request.h"

/* What the request leaves out is 0 or NULL. */
typedef struct {
    Page page;
    gint64 project; /* in sight */
    const char *category;
    gint64 since; /* milliseconds since 1970 */
    json_t *axes; /* from axis.NAME=VALUE, in the canonical spelling */
} QueryFilters;

/* Fills filters that are all 0. */
gboolean query_filters_read(const Request *request, QueryFilters *filters, GError **error);
void query_filters_clear(QueryFilters *filters);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(QueryFilters, query_filters_clear)

/* A whole number from 0 up. If `text` is NULL, `number` is left as it is. */
gboolean query_filters_parse_number(const char *name, const char *text, gint64 *number, GError **error);
/* A date, which starts in UTC, or a time. Likewise. */
gboolean query_filters_parse_time(const char *name, const char *text, gint64 *milliseconds, GError **error);
/* Adds the value to the axis, in its canonical spelling. */
gboolean query_filters_parse_axis(Selector *selector, const char *axis, const char *value, GError **error);
