#include "daemon/http/server.h"

#include "daemon/http/reply.h"
#include "daemon/http/route_queues.h"
#include "daemon/http/routes.h"
#include "daemon/http/session.h"

#include <fcntl.h>
#include <gio/gio.h>

#define THREADS 4
/* The extra connections are for those that the limiter is rejecting. */
#define MAX_CONNECTIONS (MAX_OPEN_CONNECTIONS + 128)
#define IDLE_SECONDS 60
#define USUAL_MAX_BODY (1024 * 1024)

struct Server {
    const ServerContext *shared;
    RouteQueues *queues;
    struct MHD_Daemon *daemon;
    char *url;
};

static void reply_error(Request *request, const GError *error)
{
    /* A client with no token must not learn what exists. It is told to send a token. */
    if (!request->token && heddle_error_code(error) == HEDDLE_ERROR_NOT_FOUND &&
        g_str_has_prefix(request->route->path, API))
        reply_problem(request, MHD_HTTP_UNAUTHORIZED,
                      "nothing public is here; send Authorization: Bearer TOKEN");
    else
        reply_problem(request, heddle_error_http_status(error), error->message);
    if (request->status >= MHD_HTTP_INTERNAL_SERVER_ERROR)
        g_warning("%s %s: %s", request->route->method, request->route->path, error->message);
}

static gboolean authenticate(Request *request, GError **error)
{
    static const char SCHEME[] = "Bearer ";
    const char *header = request_header(request, "Authorization");
    if (header && g_ascii_strncasecmp(header, SCHEME, strlen(SCHEME)) == 0) {
        g_autofree char *secret = g_strstrip(g_strdup(header + strlen(SCHEME)));
        if (!(request->token = store_find_token(request->store, secret, error)))
            return FALSE;
    } else if (!session_authenticate(request, error)) {
        return FALSE;
    }
    if (request->token)
        request->visibility = request->token->project_id ? request->token->project_id : VISIBILITY_ALL;
    return request->token || request->route->access == ACCESS_PUBLIC ||
           request_allow(request, SCOPE_READ, 0, error);
}

static gboolean check_size(const Request *request, guint64 size, GError **error)
{
    gsize limit = request->route->max_body ? request->route->max_body : USUAL_MAX_BODY;
    return size <= limit || heddle_fail(error, HEDDLE_ERROR_TOO_LARGE,
                                        "the body is larger than the limit of %zu KiB", limit / 1024);
}

static Request *begin_request(const ServerContext *shared, struct MHD_Connection *connection,
                              const char *method, const char *path)
{
    Request *request = g_new(Request, 1);
    *request = (Request){
        .shared = shared,
        .store = shared->store,
        .connection = connection,
        .query = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .body = g_string_new(NULL),
        .visibility = VISIBILITY_PUBLIC,
    };
    const char *length = request_header(request, "Content-Length");
    g_autoptr(GError) error = NULL;
    if (routes_match(request, method, path) &&
        !(authenticate(request, &error) &&
          check_size(request, length ? g_ascii_strtoull(length, NULL, 10) : 0, &error)))
        reply_error(request, error);
    return request;
}

static void on_connection(void *limiter, struct MHD_Connection *connection, void **client,
                          enum MHD_ConnectionNotificationCode code)
{
    if (code == MHD_CONNECTION_NOTIFY_STARTED)
        *client = connection_limiter_admit(
            limiter, MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd);
    else
        g_clear_pointer((ClientConnection **)client, connection_limiter_remove);
}

static ClientConnection *client_of(struct MHD_Connection *connection)
{
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}

static void on_request_ended(G_GNUC_UNUSED void *context, struct MHD_Connection *connection, void **state,
                             G_GNUC_UNUSED enum MHD_RequestTerminationCode code)
{
    Request *request = g_steal_pointer(state);
    if (!request)
        return;
    connection_limiter_answered(client_of(connection));
    g_strfreev(request->arguments);
    g_hash_table_unref(request->query);
    g_string_free(request->body, TRUE);
    g_clear_pointer(&request->token, token_free);
    g_clear_pointer(&request->response, MHD_destroy_response);
    g_free(request);
}

static void set_unless_set(Request *request, const char *name, const char *value)
{
    if (!MHD_get_response_header(request->response, name))
        reply_header(request, name, "%s", value);
}

static enum MHD_Result send_reply(Request *request)
{
    set_unless_set(request, "X-Content-Type-Options", "nosniff");
    set_unless_set(request, "Content-Security-Policy", "default-src 'none'; frame-ancestors 'none'");
    set_unless_set(request, "Cache-Control", "no-store");
    return MHD_queue_response(request->connection, request->status, request->response);
}

static void handle(Request *request)
{
    g_autoptr(GError) error = NULL;
    if (!request->route->handle(request, &error))
        reply_error(request, error);
}

/* Called for the head, for each piece of the body, and once more at its end. A reply can be sent only in the
 * first and the last call, so the rest of a chunked body that is too large is thrown away. */
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection, const char *path,
                                  const char *method, G_GNUC_UNUSED const char *version, const char *piece,
                                  size_t *piece_size, void **state)
{
    const Server *server = context;
    Request *request = *state;
    g_autoptr(GError) error = NULL;
    ClientConnection *client = client_of(connection);
    if (!request) {
        if (!connection_limiter_got_head(client))
            return MHD_NO;
        *state = request = begin_request(server->shared, connection, method, path);
        if (!request->response)
            return MHD_YES;
    } else if (*piece_size > 0) {
        /* Discarded bytes do not extend the deadline, so an endless body runs out of time. */
        if (!connection_limiter_got_body(client, request->response ? 0 : *piece_size))
            return MHD_NO;
        if (!request->response && check_size(request, request->body->len + *piece_size, &error))
            g_string_append_len(request->body, piece, (gssize)*piece_size);
        else if (error)
            reply_error(request, error);
        *piece_size = 0;
        return MHD_YES;
    }
    if (!connection_limiter_got_all(client))
        return MHD_NO;
    if (request->response)
        return send_reply(request);
    if (!route_has_queue(request->route))
        handle(request);
    else if (route_queues_add(server->queues, request, &error))
        return MHD_YES;
    else
        reply_problem(request, heddle_error_http_status(error), error->message);
    return send_reply(request);
}

/* The path stays escaped until it is routed. Otherwise %2F would split a segment, and %00 would cut the path
 * short. */
static size_t leave_escaped(G_GNUC_UNUSED void *context, G_GNUC_UNUSED struct MHD_Connection *connection,
                            char *text)
{
    return strlen(text);
}

static GSocket *listen_on(const char *address, GError **error)
{
    g_autoptr(GSocketConnectable) name = g_network_address_parse(address, 8470, error);
    g_autoptr(GSocketAddressEnumerator) candidates = name ? g_socket_connectable_enumerate(name) : NULL;
    g_autoptr(GSocketAddress) first =
        candidates ? g_socket_address_enumerator_next(candidates, NULL, error) : NULL;
    g_autoptr(GSocket) socket = first ? g_socket_new(g_socket_address_get_family(first), G_SOCKET_TYPE_STREAM,
                                                     G_SOCKET_PROTOCOL_TCP, error)
                                      : NULL;
    if (!socket)
        return NULL;
    g_socket_set_listen_backlog(socket, MAX_CONNECTIONS);
    return g_socket_bind(socket, first, TRUE, error) && g_socket_listen(socket, error)
               ? g_steal_pointer(&socket)
               : NULL;
}

static char *url_of(GSocket *socket)
{
    g_autoptr(GSocketAddress) bound = g_socket_get_local_address(socket, NULL);
    GInetAddress *address = g_inet_socket_address_get_address(G_INET_SOCKET_ADDRESS(bound));
    g_autofree char *host =
        g_inet_address_get_is_any(address) ? g_strdup("127.0.0.1") : g_inet_address_to_string(address);
    return g_uri_join(G_URI_FLAGS_NONE, "http", NULL, host,
                      g_inet_socket_address_get_port(G_INET_SOCKET_ADDRESS(bound)), "", NULL, NULL);
}

Server *server_start(const ServerContext *shared, const char *address, GError **error)
{
    g_autoptr(GError) problem = NULL;
    g_autoptr(GSocket) socket = listen_on(address, &problem);
    if (!socket) {
        gboolean busy = g_error_matches(problem, G_IO_ERROR, G_IO_ERROR_ADDRESS_IN_USE);
        heddle_fail(error, busy ? HEDDLE_ERROR_UNAVAILABLE : HEDDLE_ERROR_USAGE,
                    "cannot listen on %s (%s); choose another with --listen ADDR:PORT", address,
                    problem ? problem->message : "no such address");
        return NULL;
    }
    Server *server = g_new(Server, 1);
    *server = (Server){shared, route_queues_new(handle), NULL, url_of(socket)};
    server->daemon =
        MHD_start_daemon(MHD_USE_EPOLL_INTERNAL_THREAD | MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL, on_request,
                         server, MHD_OPTION_LISTEN_SOCKET, fcntl(g_socket_get_fd(socket), F_DUPFD_CLOEXEC, 0),
                         MHD_OPTION_THREAD_POOL_SIZE, THREADS, MHD_OPTION_CONNECTION_LIMIT, MAX_CONNECTIONS,
                         MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS, MHD_OPTION_NOTIFY_COMPLETED,
                         on_request_ended, NULL, MHD_OPTION_NOTIFY_CONNECTION, on_connection, shared->limiter,
                         MHD_OPTION_UNESCAPE_CALLBACK, leave_escaped, NULL, MHD_OPTION_END);
    if (!server->daemon) {
        server_stop(server);
        heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "the HTTP server could not start");
        return NULL;
    }
    return server;
}

void server_stop(Server *server)
{
    route_queues_close(server->queues);
    g_clear_pointer(&server->daemon, MHD_stop_daemon);
    route_queues_free(server->queues);
    g_free(server->url);
    g_free(server);
}

const char *server_url(const Server *server)
{
    return server->url;
}
