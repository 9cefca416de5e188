#include "daemon/http/query_filters.h"

#include "matrix/model/axis_range.h"
#include "matrix/model/each.h"
#include "matrix/recipe/normalize.h"
#include "matrix/recipe/recipe.h"

#define AXIS_PREFIX "axis."

void query_filters_clear(QueryFilters *filters)
{
    json_decref(filters->axes);
}

gboolean query_filters_parse_number(const char *name, const char *text, gint64 *number, GError **error)
{
    return !text || g_ascii_string_to_signed(text, 10, 0, G_MAXINT64, number, NULL) ||
           heddle_fail(error, HEDDLE_ERROR_USAGE, "%s must be a whole number, not \"%s\"", name, text);
}

static gboolean parse_time(const char *name, const char *text, const char *time_of_day, gint64 *milliseconds,
                           GError **error)
{
    if (!text)
        return TRUE;
    g_autofree char *full = g_strconcat(text, strpbrk(text, "Tt ") ? "" : time_of_day, NULL);
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(full, utc);
    if (!time)
        return heddle_fail(
            error, HEDDLE_ERROR_USAGE,
            "%s must be a date such as 2027-01-31 or a time such as 2027-01-31T14:00:00Z, not \"%s\"", name,
            text);
    *milliseconds = g_date_time_to_unix(time) * 1000 + g_date_time_get_microsecond(time) / 1000;
    return TRUE;
}

gboolean query_filters_parse_time(const char *name, const char *text, gint64 *milliseconds, GError **error)
{
    return parse_time(name, text, "T00:00:00", milliseconds, error);
}

gboolean query_filters_parse_end(const char *name, const char *text, gint64 *milliseconds, GError **error)
{
    return parse_time(name, text, "T23:59:59", milliseconds, error);
}

gboolean query_filters_parse_axis(Selector *selector, const char *axis, const char *value, GError **error)
{
    g_autofree char *selection = g_strjoin("=", axis, value, NULL);
    g_autoptr(GError) problem = NULL;
    return recipe_parse_selection(selector, selection, &problem) ||
           heddle_fail(error, HEDDLE_ERROR_USAGE, "%s", problem->message);
}

static gboolean read_axes(const Request *request, QueryFilters *filters, GError **error)
{
    g_autoptr(Selector) selector = selector_new();
    GHashTableIter parameters;
    const char *name, *value;
    for (g_hash_table_iter_init(&parameters, request->query);
         g_hash_table_iter_next(&parameters, (gpointer *)&name, (gpointer *)&value);)
        if (g_str_has_prefix(name, AXIS_PREFIX) &&
            !query_filters_parse_axis(selector, name + strlen(AXIS_PREFIX), value, error))
            return FALSE;
    filters->axes = selector->axes->len ? json_object() : NULL;
    EACH (const Axis, axis, selector->axes) {
        /* A var's value that only looks like a range is kept as it is. */
        const char *text = axis->values->pdata[0];
        g_autofree char *range =
            axis_range_is_range(text) ? normalize_axis_range(axis->name, text, NULL) : NULL;
        json_object_set_new(filters->axes, axis->name, encode_text(range ? range : text));
    }
    return TRUE;
}

gboolean query_filters_read(const Request *request, QueryFilters *filters, GError **error)
{
    return query_filters_read_with_categories(request, CATEGORY_NAMES, filters, error);
}

gboolean query_filters_read_with_categories(const Request *request, const char *const *categories,
                                            QueryFilters *filters, GError **error)
{
    if (!request_page(request, &filters->page, error) ||
        !request_check_choice(request, "category", categories, error) ||
        !query_filters_parse_time("since", request_parameter(request, "since"), &filters->since, error) ||
        !read_axes(request, filters, error))
        return FALSE;
    filters->category = request_parameter(request, "category");
    const char *name = request_parameter(request, "project");
    g_autoptr(Project) project = name ? request_project(request, name, SCOPE_READ, error) : NULL;
    filters->project = project ? project->id : 0;
    return project || !name;
}
