#include "daemon/config/images.h"

#include "matrix/model/each.h"
#include "matrix/plan/image_access.h"

#include <string.h>

static gboolean read_scope(const YamlNode *node, gpointer target, GError **error)
{
    g_autofree char *text = NULL;
    return read_text(node, &text, error) &&
           ((*(char **)target = image_scope_parse(text)) ||
            node_fail(node, error,
                      "expected a registry such as docker.io or 127.0.0.1:5000, or a part of one such as "
                      "docker.io/nvidia, not \"%.100s\"",
                      text));
}

gboolean read_image_scopes(const YamlNode *node, gpointer target, GError **error)
{
    return read_list(node, read_scope, target, error);
}

static gboolean read_user(const YamlNode *node, gpointer target, GError **error)
{
    return read_text(node, target, error) &&
           (!strchr(node->text, ':') || node_fail(node, error, "a user's name cannot have a colon"));
}

static gboolean read_projects(const YamlNode *node, gpointer target, GError **error)
{
    return read_list(node, read_text, target, error);
}

gboolean read_image_logins(const YamlNode *node, FieldReader *read_path, GPtrArray *logins, GError **error)
{
    const Field fields[] = {
        FIELD("registry", read_scope, ImageLogin, scope),
        FIELD("user", read_user, ImageLogin, user),
        FIELD("password_file", read_path, ImageLogin, password_file),
        FIELD("projects", read_projects, ImageLogin, projects),
        FIELD("forks", read_boolean, ImageLogin, forks),
        MISPLACED("password", "put it in a file, and name that as password_file"),
        {0},
    };
    if (!node_expect(node, NODE_LIST, error))
        return FALSE;
    EACH (const YamlNode, item, node->items) {
        ImageLogin *login = g_new0(ImageLogin, 1);
        g_ptr_array_add(logins, login);
        if (!read_fields(item, fields, login, error))
            return FALSE;
        if (!login->scope || !login->user || !login->password_file || !login->projects)
            return node_fail(item, error,
                             "a login needs a registry, a user, a password_file, and the projects that may "
                             "use it (\"" EVERY_PROJECT "\" for all)");
    }
    return TRUE;
}
