/* An HTTP request to a forge or a listener, and how to interpret its response. */
#pragma once

#include "matrix/model/json_codec.h"

/* Any pointer but the body may be NULL. */
typedef struct {
    long status; /* 0 if there was no answer */
    const char *body;
    const char *retry_after, *remaining, *reset; /* the headers of rate limits */
    gboolean unsent;                             /* no byte of the request went out */
} Response;

typedef enum {
    SEND_DELIVERED,
    SEND_CONTINUE,    /* the message needs another request */
    SEND_RETRY,       /* send this request again later */
    SEND_UNREACHABLE, /* the same, and other requests of its limit group would fail too */
    SEND_REFUSED,     /* the receiver will never accept this request */
} SendResult;

typedef struct {
    SendResult result;
    const char *error; /* NULL if the response says it */
    gint64 not_before; /* for SEND_CONTINUE */
} SendOutcome;

/* For a request that changes what is stored. Each function gets the request's context. */
typedef struct {
    gboolean (*before_sending)(gpointer context, GError **error); /* or NULL; the request waits if it fails */
    void (*after_response)(gpointer context, const Response *response, SendOutcome *outcome);
    GDestroyNotify free_context;
} SendHooks;

typedef struct {
    const char *method; /* NULL for POST, or for GET if there is no body */
    char *url;
    char *authorization; /* a whole header, or NULL */
    char *body;          /* JSON, or NULL */
    char *text;          /* a short summary of the body */
    char *limit_group;   /* the same for all requests that share a rate limit; holds no secret */
    int gap_ms;          /* how long its limit group waits after this request */
    int most_per_hour;   /* of the requests of its limit group that set this; 0 for no limit */
    gsize max_response_bytes;
    gboolean never_repeated; /* not even by libcurl, when a connection that it reused is closed */
    const char *advice;      /* if the token is refused; NULL for that of a commit status */
    /* A message's receipt lists the digests of the requests that the receiver is known to have had last. */
    char *digest;           /* NULL for a request that only reads */
    char *receipt;          /* that of the message's other requests, or NULL */
    gboolean has_next;      /* the message has more requests to send */
    const SendHooks *hooks; /* or NULL */
    gpointer context;
} OutgoingRequest;

/* Takes ownership of the strings and the body, which may be NULL. */
OutgoingRequest *outgoing_request_new(char *url, char *authorization, json_t *body, char *text);
void outgoing_request_free(OutgoingRequest *outgoing);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OutgoingRequest, outgoing_request_free)

/* By default, the digest is of the address and the body. */
void outgoing_request_set_digest(OutgoingRequest *outgoing, const char *place, const char *content);
/* `receipt` may be NULL. */
gboolean outgoing_request_is_in_receipt(const OutgoingRequest *outgoing, const char *receipt);
/* Takes the first of a message's OutgoingRequests that is not in its receipt out of the list. NULL if there
 * is none. */
OutgoingRequest *outgoing_request_take_next(GPtrArray *requests, const char *receipt);

gboolean response_is_rate_limit(const Response *response);
SendResult response_classify(const Response *response);
/* The time until which the receiver wants no more requests, or 0. Times are milliseconds since 1970. */
gint64 response_paused_until(const Response *response, gint64 now);
/* Describes a failed response, and what to do about it. The caller frees the result. */
char *response_explain(const Response *response, const OutgoingRequest *outgoing);

/* How long to wait after this many failures in a row. */
gint64 back_off_ms(int failures, gint64 most_ms);
