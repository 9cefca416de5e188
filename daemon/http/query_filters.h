/* Reads the query parameters that several lists share. */
#pragma once

#include "daemon/http/request.h"

/* A member is 0 or NULL if the request does not give it. */
typedef struct {
    Page page;
    gint64 project; /* a project that is visible to the request */
    const char *category;
    gint64 since; /* milliseconds since 1970 */
    json_t *axes; /* from axis.NAME=VALUE, in the canonical spelling */
} QueryFilters;

/* `filters` must be zeroed beforehand. */
gboolean query_filters_read(const Request *request, QueryFilters *filters, GError **error);
/* The same, where `category` takes other names than those of failures. */
gboolean query_filters_read_with_categories(const Request *request, const char *const *categories,
                                            QueryFilters *filters, GError **error);
void query_filters_clear(QueryFilters *filters);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(QueryFilters, query_filters_clear)

/* A whole number from 0 up. If `text` is NULL, `number` is left as it is. */
gboolean query_filters_parse_number(const char *name, const char *text, gint64 *number, GError **error);
/* A time, or a date, which means the start of that day in UTC. If `text` is NULL, `milliseconds` is left as
 * it is. */
gboolean query_filters_parse_time(const char *name, const char *text, gint64 *milliseconds, GError **error);
/* The same for the end of a period, where a date means the end of that day. */
gboolean query_filters_parse_end(const char *name, const char *text, gint64 *milliseconds, GError **error);
/* Adds the value to the axis, in its canonical spelling. */
gboolean query_filters_parse_axis(Selector *selector, const char *axis, const char *value, GError **error);
