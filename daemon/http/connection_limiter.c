#include "daemon/http/connection_limiter.h"

#include "daemon/http/reply.h"

#include <sys/socket.h>

/* A body that comes at least this fast never runs out of time. */
#define SLOWEST_BYTES_PER_SECOND (16 * 1024)
/* The limit for all bodies together. They are held in memory, and a webhook's body is read before its
 * signature can be checked. */
#define MOST_BODY_MIB 256

typedef enum {
    PHASE_NEW,
    PHASE_BETWEEN_REQUESTS,
    PHASE_SENDING_BODY,
    PHASE_BEING_ANSWERED,
    PHASE_REJECTED,
} ConnectionPhase;

struct ConnectionLimiter {
    GMutex lock;
    GQueue clients; /* all but the rejected ones */
    gint64 request_seconds, body_bytes, rejected;
    guint timer;
};

struct ClientConnection {
    GList link;
    ConnectionLimiter *limiter;
    int socket;
    ConnectionPhase phase;
    gint64 deadline, body_bytes;
};

/* Shuts the socket down. The server's thread then finds the connection closed. */
G_GNUC_PRINTF(3, 4) static void reject(ClientConnection *client, unsigned status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *detail = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autoptr(json_t) problem = problem_to_json(status, detail);
    g_autofree char *body = encode_document(problem);
    g_autofree char *reply =
        g_strdup_printf("HTTP/1.1 %u %s\r\nConnection: close\r\nContent-Type: application/problem+json\r\n"
                        "Content-Length: %zu\r\n\r\n%s",
                        status, MHD_get_reason_phrase_for(status), strlen(body), body);
    /* A client that keeps an idle connection open expects no reply on it. */
    if (client->phase != PHASE_BETWEEN_REQUESTS) {
        send(client->socket, reply, strlen(reply), MSG_DONTWAIT | MSG_NOSIGNAL);
        client->limiter->rejected++;
    }
    shutdown(client->socket, SHUT_RDWR);
    client->phase = PHASE_REJECTED;
    g_queue_unlink(&client->limiter->clients, &client->link);
}

static gboolean on_timer(gpointer context)
{
    ConnectionLimiter *limiter = context;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&limiter->lock);
    gint64 now = g_get_monotonic_time();
    for (GList *link = limiter->clients.head; link;) {
        ClientConnection *client = link->data;
        link = link->next;
        if (client->phase != PHASE_BEING_ANSWERED && now > client->deadline)
            reject(client, MHD_HTTP_REQUEST_TIMEOUT,
                   "a request must come within %" G_GINT64_FORMAT
                   " s, and 1 s more for each %d KiB of its body",
                   limiter->request_seconds, SLOWEST_BYTES_PER_SECOND / 1024);
    }
    return G_SOURCE_CONTINUE;
}

ConnectionLimiter *connection_limiter_new(gint64 request_seconds)
{
    ConnectionLimiter *limiter = g_new0(ConnectionLimiter, 1);
    g_mutex_init(&limiter->lock);
    limiter->request_seconds = request_seconds;
    limiter->timer = g_timeout_add_seconds(1, on_timer, limiter);
    return limiter;
}

void connection_limiter_free(ConnectionLimiter *limiter)
{
    g_source_remove(limiter->timer);
    g_mutex_clear(&limiter->lock);
    g_free(limiter);
}

/* The client goes to the end of the queue, so that waiting clients stay sorted by how long they have
 * waited. */
static void await_request(ClientConnection *client, ConnectionPhase phase)
{
    client->phase = phase;
    client->deadline = g_get_monotonic_time() + client->limiter->request_seconds * G_TIME_SPAN_SECOND;
    g_queue_push_tail_link(&client->limiter->clients, &client->link);
}

ClientConnection *connection_limiter_admit(ConnectionLimiter *limiter, int socket)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&limiter->lock);
    ClientConnection *client = g_new(ClientConnection, 1);
    *client = (ClientConnection){.link.data = client, .limiter = limiter, .socket = socket};
    await_request(client, PHASE_NEW);
    for (GList *link = limiter->clients.head; link && limiter->clients.length > MAX_OPEN_CONNECTIONS;) {
        ClientConnection *other = link->data;
        link = link->next;
        if (other->phase == PHASE_NEW || other->phase == PHASE_BETWEEN_REQUESTS)
            reject(other, MHD_HTTP_SERVICE_UNAVAILABLE,
                   "%d connections are open, which is the limit; try later", MAX_OPEN_CONNECTIONS);
    }
    return client;
}

/* Returns FALSE if the client had been rejected already. */
static gboolean unlink_client(ClientConnection *client)
{
    client->limiter->body_bytes -= client->body_bytes;
    client->body_bytes = 0;
    if (client->phase != PHASE_REJECTED)
        g_queue_unlink(&client->limiter->clients, &client->link);
    return client->phase != PHASE_REJECTED;
}

void connection_limiter_remove(ClientConnection *client)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&client->limiter->lock);
    unlink_client(client);
    g_free(client);
}

static gboolean enter_phase(ClientConnection *client, ConnectionPhase phase)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&client->limiter->lock);
    if (client->phase != PHASE_REJECTED)
        client->phase = phase;
    return client->phase == phase;
}

gboolean connection_limiter_got_head(ClientConnection *client)
{
    return enter_phase(client, PHASE_SENDING_BODY);
}

gboolean connection_limiter_got_body(ClientConnection *client, gsize length)
{
    ConnectionLimiter *limiter = client->limiter;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&limiter->lock);
    client->deadline += (gint64)length * G_TIME_SPAN_SECOND / SLOWEST_BYTES_PER_SECOND;
    client->body_bytes += (gint64)length;
    limiter->body_bytes += (gint64)length;
    if (client->phase != PHASE_REJECTED && limiter->body_bytes > (gint64)MOST_BODY_MIB << 20)
        reject(client, MHD_HTTP_SERVICE_UNAVAILABLE,
               "%d MiB of requests are being received, which is the limit; try later", MOST_BODY_MIB);
    return client->phase != PHASE_REJECTED;
}

gboolean connection_limiter_got_all(ClientConnection *client)
{
    return enter_phase(client, PHASE_BEING_ANSWERED);
}

void connection_limiter_answered(ClientConnection *client)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&client->limiter->lock);
    if (unlink_client(client))
        await_request(client, PHASE_BETWEEN_REQUESTS);
}

ConnectionCounts connection_limiter_count(ConnectionLimiter *limiter)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&limiter->lock);
    return (ConnectionCounts){limiter->clients.length, limiter->rejected};
}
