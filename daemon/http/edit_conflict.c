#include "daemon/http/edit_conflict.h"

#include "matrix/model/error.h"

static const json_t *member_at(const json_t *json, const char *path)
{
    g_auto(GStrv) names = g_strsplit(path, ".", 0);
    for (char **name = names; *name; name++)
        json = json_object_get(json, *name);
    return json ? json : json_null();
}

gboolean edit_conflict_check(const json_t *expected, const json_t *current, GError **error)
{
    const char *path;
    json_t *value;
    json_object_foreach ((json_t *)expected, path, value)
        if (!json_equal(value, member_at(current, path)))
            return heddle_fail(
                error, HEDDLE_ERROR_CONFLICT,
                "nothing was saved, because someone else has changed \"%s\" meanwhile; look at "
                "that change, then save again",
                path);
    return TRUE;
}
