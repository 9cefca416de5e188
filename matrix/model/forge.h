/* A project's settings for its forge: the webhook's secret, the API, the filters and polling. */
#pragma once

#include "matrix/model/json_codec.h"

#define FORGE_WEBHOOK_PATH "/hooks/"
#define FORGE_DEFAULT_CONTEXT "heddle"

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
    char *context; /* see forge_context */
    gboolean no_comments;
    GStrv branches, tags;                       /* patterns; NULL for all */
    gint64 poll;                                /* seconds between polls, or 0 */
    gint64 secret_changed_at, token_changed_at; /* or 0 */
} Forge;

Forge *forge_copy(const Forge *forge);
void forge_free(Forge *forge);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Forge, forge_free)

/* For the store. The JSON includes the secret and the token. */
json_t *forge_to_json(const Forge *forge);
Forge *forge_from_json(const json_t *json);
/* Either may be NULL. */
gboolean forge_equal(const Forge *a, const Forge *b);
/* Sets each setting that the JSON names. A null clears the setting. */
void forge_update_from_json(Forge *forge, const json_t *json);
/* The part of that JSON that is not secret. */
json_t *forge_settings_to_json(const Forge *forge);

/* The name of the project's commit statuses. */
const char *forge_context(const Forge *forge);
gboolean forge_posts_statuses(const Forge *forge);
gboolean forge_posts_comments(const Forge *forge);
/* The page of a commit's files, given the repository's page. NULL for a generic forge. The caller frees it.
 */
char *forge_files_url(ForgeType type, const char *repository_url, const char *commit);
/* The last pattern that matches decides. A pattern that starts with "!" excludes the name. */
gboolean forge_filter_admits(char *const *patterns, const char *name);
