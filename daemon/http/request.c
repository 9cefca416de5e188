#include "daemon/http/request.h"

#define DEFAULT_PAGE 50
#define MAX_PAGE 500

const char *request_header(const Request *request, const char *name)
{
    return MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
}

const char *request_parameter(const Request *request, const char *name)
{
    return g_hash_table_lookup(request->query, name);
}

gboolean request_check_choice(const Request *request, const char *parameter, const char *const *names,
                              GError **error)
{
    const char *value = request_parameter(request, parameter);
    if (!value || g_strv_contains(names, value))
        return TRUE;
    g_autofree char *choices = g_strjoinv(", ", (char **)names);
    return heddle_fail(error, HEDDLE_ERROR_USAGE, "%s cannot be \"%s\"; it is one of %s", parameter, value,
                       choices);
}

gint64 request_id(const Request *request, int argument)
{
    gint64 id = 0;
    g_ascii_string_to_signed(request->arguments[argument], 10, 1, G_MAXINT64, &id, NULL);
    return id;
}

gboolean request_page(const Request *request, Page *page, GError **error)
{
    const char *limit = request_parameter(request, "limit"), *cursor = request_parameter(request, "cursor");
    gint64 count = DEFAULT_PAGE;
    page->before = G_MAXINT64;
    if (limit && !g_ascii_string_to_signed(limit, 10, 1, MAX_PAGE, &count, NULL))
        return heddle_fail(error, HEDDLE_ERROR_USAGE, "limit must be a number from 1 to %d", MAX_PAGE);
    if (cursor && !g_ascii_string_to_signed(cursor, 10, 1, G_MAXINT64, &page->before, NULL))
        return heddle_fail(error, HEDDLE_ERROR_USAGE, "cursor must be the `next` of an earlier page");
    page->limit = (int)count;
    return TRUE;
}

static gboolean check_field(const json_t *value, const BodyField *field, GError **error)
{
    static const char *const TYPES[] = {
        [JSON_OBJECT] = "an object",       [JSON_ARRAY] = "a list",  [JSON_STRING] = "a string",
        [JSON_INTEGER] = "a whole number", [JSON_REAL] = "a number", [JSON_TRUE] = "true or false"};
    if (!value || json_is_null(value))
        return !field->required || heddle_fail(error, HEDDLE_ERROR_USAGE, "\"%s\" is required", field->name);
    json_type type = json_is_boolean(value) ? JSON_TRUE : json_typeof(value);
    return type == field->type ||
           heddle_fail(error, HEDDLE_ERROR_USAGE, "\"%s\" must be %s", field->name, TYPES[field->type]);
}

gboolean request_check_fields(const json_t *object, const BodyField *fields, GError **error)
{
    g_autoptr(json_t) unknown = json_copy((json_t *)object);
    g_autoptr(GString) known = g_string_new(NULL);
    for (const BodyField *field = fields; field->name; field++) {
        json_object_del(unknown, field->name);
        g_string_append_printf(known, "%s%s", known->len ? ", " : "", field->name);
    }
    if (json_object_size(unknown) > 0)
        return heddle_fail(error, HEDDLE_ERROR_USAGE, "unknown field \"%s\"; this takes: %s",
                           json_object_iter_key(json_object_iter(unknown)), known->len ? known->str : "none");
    for (const BodyField *field = fields; field->name; field++)
        if (!check_field(json_object_get(object, field->name), field, error))
            return FALSE;
    return TRUE;
}

json_t *request_object(const Request *request, const BodyField *fields, GError **error)
{
    json_error_t problem = {0};
    g_autoptr(json_t) object = request->body->len ? json_loadb(request->body->str, request->body->len,
                                                               JSON_REJECT_DUPLICATES, &problem)
                                                  : json_object();
    if (!object)
        heddle_fail(error, HEDDLE_ERROR_USAGE, "the body is not JSON: %s, at line %d, column %d",
                    problem.text, problem.line, problem.column);
    else if (!json_is_object(object))
        heddle_fail(error, HEDDLE_ERROR_USAGE, "the body must be a JSON object");
    else if (request_check_fields(object, fields, error))
        return g_steal_pointer(&object);
    return NULL;
}

gboolean request_check_name(const char *name, GError **error)
{
    return g_regex_match_simple("\\A[A-Za-z0-9][A-Za-z0-9._-]{0,99}\\z", name, 0, 0) ||
           heddle_fail(
               error, HEDDLE_ERROR_USAGE,
               "a name has up to 100 letters, digits, dots, dashes and underscores, and starts with a letter "
               "or digit");
}

gboolean request_allow(const Request *request, TokenScope scope, gint64 project, GError **error)
{
    const Token *token = request->token;
    if (!token)
        return heddle_fail(error, HEDDLE_ERROR_NO_TOKEN,
                           "this needs a token: send Authorization: Bearer TOKEN");
    if (token->scope < scope || (token->project_id && token->project_id != project))
        return heddle_fail(error, HEDDLE_ERROR_FORBIDDEN, "this needs a token with the %s scope on %s",
                           SCOPE_NAMES[scope], project ? "this project" : "all projects");
    return TRUE;
}

Project *request_project(const Request *request, const char *name, TokenScope scope, GError **error)
{
    g_autoptr(Project) project = store_find_project(request->store, name, request->visibility, error);
    return project && (scope == SCOPE_READ || request_allow(request, scope, project->id, error))
               ? g_steal_pointer(&project)
               : NULL;
}
