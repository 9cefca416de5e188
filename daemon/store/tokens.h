/* Stores API tokens and their scopes. Only the hash of a token's secret is kept. */
#pragma once

#include "daemon/store/store.h"

/* The token whose secret is in admin.token. */
#define ADMIN_TOKEN_NAME "admin"

/* Each scope includes the scopes before it. */
typedef enum {
    SCOPE_READ,
    SCOPE_TRIGGER,
    SCOPE_ADMIN,
} TokenScope;

extern const char *const SCOPE_NAMES[];

typedef struct {
    gint64 id;
    char *name;
    TokenScope scope;
    gint64 project_id; /* 0 for all projects */
    char *project;
    gint64 created_at;
} Token;

void token_free(Token *token);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Token, token_free)
/* The caller frees it. */
char *token_make_secret(void);

/* Sets the token's id. */
gboolean store_add_token(Store *store, Token *token, const char *secret, GError **error);
/* Makes `secret` the admin token's only secret. */
gboolean store_set_admin_token(Store *store, const char *secret, GError **error);
/* `within` is the id of the one project whose tokens count, or 0 for all tokens. */
gboolean store_revoke_token(Store *store, const char *name, gint64 within, GError **error);
GPtrArray *store_list_tokens(Store *store, gint64 within, const Page *page, GError **error);

Token *store_find_token(Store *store, const char *secret, GError **error);
/* Whether the token with this id has not been revoked. */
gboolean store_has_token(Store *store, gint64 id);
