/* The libcurl code that git and LFS requests share: settings for proxies and certificates, and error
 * messages. */
#pragma once

#include <curl/curl.h>
#include <glib.h>

/* Resets the handle, which keeps its connections, and sets it up for a request to an http or https URL. */
void http_client_begin(CURL *curl, const char *url);

/* Returns the cause and the way out for a request to `url` that failed, or that a proxy answered with status
 * 407. `advice` is the way out if the server was not reached. The text never holds a URL or a proxy's
 * address, since either may hold a password. The caller frees it. */
char *http_client_explain(CURL *curl, CURLcode result, const char *url, const char *advice);
/* Whether a proxy answered the last request by asking for a login. */
gboolean http_client_proxy_wants_login(CURL *curl);
