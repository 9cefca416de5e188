/* The requests that make, find and edit a pull request's comment, in each forge's form. */
#pragma once

#include "daemon/forge/outgoing_request.h"
#include "matrix/history/comment_rules.h"
#include "matrix/model/forge.h"

/* The address of the pull request's comments. The caller frees it. */
char *comment_thread_url(const Forge *forge, gint64 number);

/* The request for the attempt's step. */
OutgoingRequest *comment_request(const Forge *forge, gint64 number, const CommentAttempt *attempt,
                                 const char *markdown);
/* Whether no comments come after this page, which answered a COMMENT_FIND. */
gboolean comment_page_is_last(ForgeType type, const json_t *page);
