/* How a project is tied to the service that hosts it. */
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
    char *secret; /* with none, no webhook is taken */
    char *api_url;
    char *repo;
    char *token;
    GStrv branches, tags;                       /* patterns; NULL for all */
    gint64 poll;                                /* seconds between polls, or 0 */
    gint64 secret_changed_at, token_changed_at; /* or 0 */
} Forge;

void forge_free(Forge *forge);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Forge, forge_free)

/* With its secrets, for the store. */
json_t *forge_to_json(const Forge *forge);
Forge *forge_from_json(const json_t *json);
/* Without them. */
json_t *forge_to_public_json(const Forge *forge, const char *project);

/* A checked copy of `before`, which may be NULL, with the members that `changes` has; a null clears one. The
 * default of api_url follows from the project's URL. */
Forge *forge_change(const Forge *before, const json_t *changes, const char *project_url, GError **error);

/* NULL if nothing tells it. The caller frees it. */
char *forge_default_api_url(ForgeType type, const char *project_url);

gboolean forge_posts_statuses(const Forge *forge);
/* The last pattern that matches decides, and one that starts with "!" says no. */
gboolean forge_filter_admits(char *const *patterns, const char *name);
/* Whether the daemon could send requests there. `what` names it in the message. */
gboolean forge_check_address(const char *url, const char *what, GError **error);
