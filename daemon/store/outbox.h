/* The outbox: the messages for forges and listeners, both waiting and sent. */
#pragma once

#include "daemon/store/transaction.h"

typedef enum {
    MESSAGE_WAITING,
    MESSAGE_SENT,
    MESSAGE_FAILED,  /* it will not be tried again */
    MESSAGE_DROPPED, /* there turned out to be nothing to send */
} MessageState;

extern const char *const MESSAGE_STATE_NAMES[];

typedef struct {
    gint64 id;
    char *project;
    char *commit;       /* for a status; else NULL */
    char *pull_request; /* its ref, for a comment; else NULL */
    gint64 listener, regression;
    char *event; /* for a notification: the state that the regression entered */
    gint64 version;
    MessageState state;
    int attempts;
    gint64 due_at;
    gint64 changed_at; /* when there was last something new to send */
    char *error;
    char *text;    /* a summary of the last attempt's body */
    char *receipt; /* see OutgoingRequest */
} OutboxMessage;

void outbox_message_free(OutboxMessage *message);

/* A commit has one row for its status. This adds the row, or makes it wait again. */
void outbox_queue_status(Transaction *transaction, gint64 project, const char *commit);
/* The same for a pull request's comment. */
void outbox_queue_comment(Transaction *transaction, gint64 project, const char *ref);
/* Makes the project's waiting messages due at once, and also the statuses and comments that were given up. */
void outbox_reset_attempts(Transaction *transaction, gint64 project);
/* Adds a notification for each of the project's listeners that hears of the regression's kind. `event` is the
 * state that the regression entered. */
void outbox_insert_notifications(Transaction *transaction, gint64 project, gint64 regression,
                                 gboolean is_performance, const char *event);

/* The newest row's id, or 0. */
gint64 outbox_last_id(Transaction *transaction);
/* Among the rows after the id `after`, finds the notifications with the same listener, event, branch and
 * kind. If there are more than `most` such, the first takes the place of all. */
void outbox_group_notifications(Transaction *transaction, gint64 after, int most);
/* The gint64 ids of the regressions that the notification tells of, lowest first. */
GArray *store_list_notified_regressions(Store *store, gint64 message, GError **error);

/* The OutboxMessages that are next in line, whether or not they are due. For each project, that is the status
 * and the comment that are due first. For each listener, it is the oldest notification, since notifications
 * must arrive in order. */
GPtrArray *store_list_next_messages(Store *store, GError **error);
/* Saves the message's state, attempts, due time, error, text and receipt. If the message has changed since it
 * was read, it stays waiting. */
gboolean store_update_message(Store *store, const OutboxMessage *message, GError **error);
/* Makes a message that has failed, or that waits, due at once. */
gboolean store_retry_message(Store *store, gint64 project, gint64 id, GError **error);
GPtrArray *store_list_messages(Store *store, gint64 project, const Page *page, GError **error);

/* A limit group is the requests that share a receiver's rate limit. Returns the time until which the group is
 * paused, or 0 if it was never paused. */
gint64 store_find_rate_limit(Store *store, const char *limit_group);
gboolean store_save_rate_limit(Store *store, const char *limit_group, gint64 until, GError **error);
