/* Stores browser sessions and sign-in links. Each has a secret that stands for a token, so that the token
 * itself is in no cookie and no link. */
#pragma once

#include "daemon/store/tokens.h"

#define SESSION_DAYS 30
#define LINK_MINUTES 15

typedef enum {
    SESSION_COOKIE,
    SESSION_LINK, /* works once */
} SessionKind;

/* Returns the session's secret, which the caller frees. */
char *store_add_session(Store *store, SessionKind kind, gint64 token, GError **error);
/* Returns the token that the secret stands for. Fails with HEDDLE_ERROR_NO_TOKEN if the secret is unknown,
 * used up or expired. */
Token *store_use_session(Store *store, SessionKind kind, const char *secret, GError **error);
gboolean store_remove_session(Store *store, const char *secret, GError **error);
