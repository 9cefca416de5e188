#include "matrix/plan/image_access.h"

#include "matrix/model/each.h"

#include <string.h>

void image_login_free(ImageLogin *login)
{
    g_free(login->scope);
    g_free(login->user);
    g_free(login->password_file);
    g_strfreev(login->projects);
    g_free(login);
}

json_t *image_login_to_json(const ImageLogin *login)
{
    return json_pack("{so so so so sb}", "scope", encode_text(login->scope), "user", encode_text(login->user),
                     "password_file", encode_text(login->password_file), "projects",
                     encode_strv(login->projects), "forks", login->forks);
}

ImageLogin *image_login_from_json(const json_t *json)
{
    ImageLogin *login = g_new(ImageLogin, 1);
    *login = (ImageLogin){
        .scope = decode_text(json, "scope"),
        .user = decode_text(json, "user"),
        .password_file = decode_text(json, "password_file"),
        .projects = decode_strv(json, "projects"),
        .forks = decode_boolean(json, "forks"),
    };
    return login;
}

gboolean image_access_allows(const ImageAccess *access, const ImageReference *reference)
{
    for (GStrv scope = access->allow; scope && *scope; scope++)
        if (image_scope_contains(*scope, reference))
            return TRUE;
    return !access->project;
}

static gboolean may_use(const ImageAccess *access, const ImageLogin *login)
{
    const char *const *projects = (const char *const *)login->projects;
    if (access->fork && !login->forks)
        return FALSE;
    return !access->project || g_strv_contains(projects, access->project) ||
           g_strv_contains(projects, EVERY_PROJECT);
}

const ImageLogin *image_access_login(const ImageAccess *access, const ImageReference *reference)
{
    const ImageLogin *best = NULL;
    if (!access->logins)
        return NULL;
    EACH (const ImageLogin, login, access->logins)
        if (image_scope_contains(login->scope, reference) && may_use(access, login) &&
            (!best || strlen(login->scope) > strlen(best->scope)))
            best = login;
    return best;
}
