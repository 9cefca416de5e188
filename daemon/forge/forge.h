/* A project's settings for its forge: the webhook's secret, the API, the filters and polling. */
#pragma once

#include "matrix/model/json_codec.h"

#define FORGE_WEBHOOK_PATH "/hooks/"

typedef enum {
    FORGE_GITHUB,
    FORGE_GITLAB,
    FORGE_GITEA,
    FORGE_FORGEJO,
    FORGE_GENERIC,
} ForgeType;

extern const char *const FORGE_TYPE_NAMES[];

/* Any pointer may be NULL. */
typedef struct {
    ForgeType type;
    char *secret; /* if NULL, all webhooks are refused */
    char *api_url;
    char *repo;
    char *token;
    GStrv branches, tags;                       /* patterns; NULL for all */
    gint64 poll;                                /* seconds between polls, or 0 */
    gint64 secret_changed_at, token_changed_at; /* or 0 */
} Forge;

void forge_free(Forge *forge);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Forge, forge_free)

/* For the store. The JSON includes the secret and the token. */
json_t *forge_to_json(const Forge *forge);
Forge *forge_from_json(const json_t *json);
/* The JSON includes neither the secret nor the token. */
json_t *forge_to_public_json(const Forge *forge, const char *project);

/* Returns a validated copy of `before`, which may be NULL, with `changes` applied. A null in `changes` clears
 * a member. The default of api_url is derived from the project's URL. */
Forge *forge_change(const Forge *before, const json_t *changes, const char *project_url, GError **error);

/* NULL if neither the type nor the URL implies an address. The caller frees the result. */
char *forge_default_api_url(ForgeType type, const char *project_url);

gboolean forge_posts_statuses(const Forge *forge);
/* The last pattern that matches decides. A pattern that starts with "!" excludes the name. */
gboolean forge_filter_admits(char *const *patterns, const char *name);
/* Checks that the daemon could send requests to `url`. `what` names the setting in the error. */
gboolean forge_check_address(const char *url, const char *what, GError **error);
