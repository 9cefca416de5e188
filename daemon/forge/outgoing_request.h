/* An HTTP request to a forge or a listener, and how to interpret its response. */
#pragma once

#include "matrix/model/json_codec.h"

typedef struct {
    char *url;
    char *authorization; /* a whole header, or NULL */
    char *body;          /* JSON */
    char *text;          /* a short summary of the body */
    char *limit_group;   /* the same for all requests that share a rate limit; holds no secret */
    int gap_ms;          /* how long its limit group waits after this request */
} OutgoingRequest;

/* Takes ownership of the strings and the body. */
OutgoingRequest *outgoing_request_new(char *url, char *authorization, json_t *body, char *text);
void outgoing_request_free(OutgoingRequest *outgoing);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OutgoingRequest, outgoing_request_free)

/* Any pointer but the body may be NULL. */
typedef struct {
    long status; /* 0 if there was no answer */
    const char *body;
    const char *retry_after, *remaining, *reset; /* the headers of rate limits */
} Response;

typedef enum {
    SEND_DELIVERED,
    SEND_RETRY,       /* send this request again later */
    SEND_UNREACHABLE, /* the same, and other requests of its limit group would fail too */
    SEND_REFUSED,     /* the receiver will never accept this request */
} SendResult;

SendResult response_classify(const Response *response);
/* The time until which the receiver wants no more requests, or 0. Times are milliseconds since 1970. */
gint64 response_paused_until(const Response *response, gint64 now);
/* Describes a failed response, and what to do about it. The caller frees the result. */
char *response_explain(const Response *response, const OutgoingRequest *outgoing);

/* How long to wait after this many failures in a row. */
gint64 back_off_ms(int failures, gint64 most_ms);
