/* Caches replies that many clients ask for at once. A reply is kept until the next write to the store, and
 * for at most a second. */
#pragma once

#include "daemon/http/request.h"

ReplyCache *reply_cache_new(void);
void reply_cache_free(ReplyCache *cache);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ReplyCache, reply_cache_free)

/* Returns NULL on an error. The document may depend only on the request's visibility and query. */
typedef json_t *DocumentFinder(const Request *request, GError **error);

/* Replies with the document, for a route with no star in its path. */
gboolean reply_cached(Request *request, DocumentFinder *find, GError **error);
