/* Decides which images a build may use, and with which login to the registry. */
#pragma once

#include "matrix/model/image_reference.h"
#include "matrix/model/json_codec.h"

#define EVERY_PROJECT "*"

/* One entry of images.logins. */
typedef struct {
    char *scope; /* from image_scope_parse */
    char *user;
    char *password_file;
    GStrv projects; /* names, or EVERY_PROJECT */
    gboolean forks; /* whether the forks of those projects may use what was pulled with it */
} ImageLogin;

void image_login_free(ImageLogin *login);
json_t *image_login_to_json(const ImageLogin *login);
ImageLogin *image_login_from_json(const json_t *json);

/* Every member is borrowed. */
typedef struct {
    /* The project whose build asks. NULL for a user at a terminal, who may use any image and login. */
    const char *project;
    gboolean fork;
    GStrv allow;       /* scopes, or NULL for none */
    GPtrArray *logins; /* ImageLogin, or NULL for none */
} ImageAccess;

gboolean image_access_allows(const ImageAccess *access, const ImageReference *reference);
/* Of the logins that the build may use for the image, the one with the narrowest scope; or NULL. */
const ImageLogin *image_access_login(const ImageAccess *access, const ImageReference *reference);
