/* Signs a browser in, with a cookie that stands for a token. */
#pragma once

#include "daemon/http/request.h"

/* The part of a sign-in link between the dashboard's address and the code. A browser sends nothing after the
 * "#" to a server, so no proxy logs the code. */
#define SIGN_IN_PATH "/#/sign-in?code="

/* Sets the request's token from its cookie. An ended session counts as no session, so that public pages still
 * show. Fails for a write that another site could have made the browser send. */
gboolean session_authenticate(Request *request, GError **error);

/* A one-time link for the holder of this token, to the daemon at `url`. The caller frees it. */
char *session_make_link(Store *store, const char *url, const char *token_secret, GError **error);
