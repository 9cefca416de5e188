/* Stores each pull request as its newest webhook described it, with the state of its comment. */
#pragma once

#include "daemon/store/transaction.h"
#include "matrix/history/comment_rules.h"
#include "matrix/model/forge_event.h"

typedef struct {
    char *commit; /* its head */
    char *base;
    PullRequest *details;
    gboolean status_refused; /* it is a fork's on GitLab, and the fork takes no status from our token */
    gboolean is_closed;
    CommentState comment;
} PullRequestRecord;

void pull_request_record_free(PullRequestRecord *record);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PullRequestRecord, pull_request_record_free)

/* Adds the pull request of a FORGE_EVENT_PULL_REQUEST, or updates it if the event is the newest. */
void pull_requests_save(Transaction *transaction, gint64 project, const ForgeEvent *event,
                        gboolean is_newest);
/* NULL, with no error, if there is none. `ref` may be NULL. */
PullRequestRecord *pull_requests_find(Transaction *transaction, gint64 project, const char *ref);
/* The refs of the pull requests for this build's branch that had a build end since an hour before it began.
 */
GPtrArray *pull_requests_list_ahead_of(Transaction *transaction, gint64 build);
/* Until the next pull_requests_save that updates it. */
void pull_requests_mark_closed(Transaction *transaction, gint64 project, const char *ref);
void pull_requests_mark_status_refused(Transaction *transaction, gint64 project, const char *ref);

gboolean store_save_comment(Store *store, gint64 project, const char *ref, const CommentState *comment,
                            GError **error);
