/* One request to a forge or a listener, and what its answer means. */
#pragma once

#include "matrix/model/json_codec.h"

typedef struct {
    char *url;
    char *authorization; /* a whole header, or NULL */
    char *body;          /* JSON */
    char *text;          /* what it says, in short */
    char *limit_group;   /* the same for all letters that share a rate limit; holds no secret */
    int gap_ms;          /* how long its lane rests after it */
} OutgoingRequest;

/* Takes over the strings and the body. */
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
    SEND_RETRY,       /* this letter, later */
    SEND_UNREACHABLE, /* likewise, and the others of its lane would fare no better */
    SEND_REFUSED,     /* it would never be taken */
} SendResult;

SendResult response_classify(const Response *response);
/* Until when the receiver wants no more requests, or 0. Times are milliseconds since 1970. */
gint64 response_paused_until(const Response *response, gint64 now);
/* For an answer that is no success: what it said, and what to do. The caller frees it. */
char *response_explain(const Response *response, const OutgoingRequest *outgoing);

/* How long to wait after this many failures in a row. */
gint64 back_off_ms(int failures, gint64 most_ms);
