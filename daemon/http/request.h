/* One HTTP request, as a route's handler sees it. Handlers run on the server's threads, or on those of
 * route_queues.h. */
#pragma once

#include "daemon/config/config.h"
#include "daemon/forge/outbox_sender.h"
#include "daemon/http/connection_limiter.h"
#include "daemon/scheduler/scheduler.h"
#include "daemon/store/projects.h"
#include "daemon/store/tokens.h"

#include <microhttpd.h>

typedef struct EventStreams EventStreams;

/* The parts of the daemon that all handlers share. */
typedef struct {
    const Config *config;
    Store *store;
    Scheduler *scheduler;
    EventStreams *streams;
    OutboxSender *outbox_sender;
    ConnectionLimiter *limiter;
} ServerContext;

typedef struct Request Request;

/* Replies, or sets the error, which becomes a problem document. */
typedef gboolean Handler(Request *request, GError **error);

typedef enum {
    ACCESS_PUBLIC, /* needs no token; shows only what is visible to the request */
    ACCESS_TOKEN,  /* refused with no token, before the body is read; the handler checks the scope */
} Access;

typedef struct {
    const char *method;
    const char *path; /* "*" stands for one segment, and a final "**" for all the rest */
    Handler *handle;
    Access access;
    /* The query parameters that the route accepts, separated by spaces. "axis.*" matches any with that
     * prefix. */
    const char *parameters;
    gsize max_body; /* 0 for the usual limit */
} Route;

struct Request {
    const ServerContext *shared;
    Store *store;
    struct MHD_Connection *connection;
    const Route *route;
    GStrv arguments;   /* what the stars in the route's path stand for, unescaped */
    GHashTable *query; /* unescaped */
    GString *body;
    Token *token; /* or NULL */
    Visibility visibility;

    unsigned status;
    struct MHD_Response *response;
};

/* NULL if absent. */
const char *request_header(const Request *request, const char *name);
const char *request_parameter(const Request *request, const char *name);
/* Checks that the parameter, if given, is one of the names. */
gboolean request_check_choice(const Request *request, const char *parameter, const char *const *names,
                              GError **error);
/* Reads a route argument as an id. Returns 0, which no row has, if the argument is not an id. */
gint64 request_id(const Request *request, int argument);
/* Reads `limit` and `cursor`. */
gboolean request_page(const Request *request, Page *page, GError **error);

typedef struct {
    const char *name;
    json_type type; /* JSON_TRUE for a boolean */
    gboolean required;
} BodyField;

/* Parses the body, which must be a JSON object with only these fields. A field with no name ends `fields`. A
 * field that is not required may be null. An empty body counts as an empty object. The caller owns the
 * result. */
json_t *request_object(const Request *request, const BodyField *fields, GError **error);
gboolean request_check_fields(const json_t *object, const BodyField *fields, GError **error);
/* Checks that the name is valid for a project or a token. */
gboolean request_check_name(const char *name, GError **error);

/* Checks that the token has this scope on the project. If `project` is 0, it needs the scope on the whole
 * daemon. */
gboolean request_allow(const Request *request, TokenScope scope, gint64 project, GError **error);
/* Returns the project, if it is visible and the request has this scope on it. */
Project *request_project(const Request *request, const char *name, TokenScope scope, GError **error);
