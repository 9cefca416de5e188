/* Secrets that stand in for a token in a browser, so that the token itself is in no cookie and no link. */
#pragma once

#include "daemon/store/tokens.h"

#define SESSION_DAYS 30
#define LINK_MINUTES 15

typedef enum {
    SESSION_COOKIE,
    SESSION_LINK, /* works once */
} SessionKind;

/* Returns its secret, which the caller frees. */
char *store_add_session(Store *store, SessionKind kind, gint64 token, GError **error);
/* The token that it stands for. Fails with HEDDLE_ERROR_NO_TOKEN if it is unknown, spent or out of date. */
Token *store_use_session(Store *store, SessionKind kind, const char *secret, GError **error);
gboolean store_remove_session(Store *store, const char *secret, GError **error);
