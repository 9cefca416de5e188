/* What is still to be told to forges and listeners, and what has been. The database's triggers fill it. */
#pragma once

#include "daemon/store/store.h"
#include "matrix/model/json_codec.h"

typedef enum {
    MESSAGE_WAITING,
    MESSAGE_SENT,
    MESSAGE_FAILED,  /* for good */
    MESSAGE_DROPPED, /* there turned out to be nothing to say */
} MessageState;

typedef struct {
    gint64 id;
    char *project;
    char *commit; /* for a status; else NULL */
    gint64 listener, regression;
    char *event; /* for a notification: the state that the regression entered */
    gint64 version;
    MessageState state;
    int attempts;
    gint64 due_at;
    char *error;
    char *text;    /* what was last tried, in short */
    char *receipt; /* a digest of the request that the receiver is known to have had last */
} OutboxMessage;

void outbox_message_free(OutboxMessage *message);

/* The Messages that are next in line, due or not: each project's status that is due first, and each
 * listener's oldest notification, since those must arrive in order. */
GPtrArray *store_list_next_messages(Store *store, GError **error);
/* Records its state, attempts, due time, error, text and receipt. If there is something newer to say by now,
 * it stays waiting. */
gboolean store_update_message(Store *store, const OutboxMessage *message, GError **error);
/* Of json_t, as the API shows them. */
GPtrArray *store_list_messages(Store *store, gint64 project, const Page *page, GError **error);

/* A lane is the requests that share a receiver's rate limit. Returns 0 if it was never paused. */
gint64 store_find_rate_limit(Store *store, const char *limit_group);
gboolean store_save_rate_limit(Store *store, const char *limit_group, gint64 until, GError **error);

/* The build whose state is a commit's status. */
typedef struct {
    gint64 build; /* 0 if none speaks for it */
    gboolean from_fork;
    gboolean rerun;
} StatusBuild;

gboolean store_find_status_build(Store *store, const char *project, const char *commit,
                                 StatusBuild *status_build, GError **error);
