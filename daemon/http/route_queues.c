#include "daemon/http/route_queues.h"

#include "daemon/http/reply.h"
#include "daemon/http/routes.h"

/* Half of the database's readers. */
#define THREADS_EACH 2
/* Waiting requests must leave connections for others. */
#define MAX_WAITING 64
#define STOPPING "the daemon is stopping"

/* Each program that can hang has a queue to itself. */
typedef enum {
    QUEUE_TOOLCHAINS,
    QUEUE_CARDS,
    QUEUE_LONG_WORK, /* it grows with a build's results, the history or the body */
    QUEUE_COUNT,
} RouteQueue;

static const struct {
    const char *path;
    RouteQueue queue;
} QUEUED_ROUTES[] = {
    {API "/toolchains", QUEUE_TOOLCHAINS},
    {API "/gpus", QUEUE_CARDS},
    {API "/builds/*/compare", QUEUE_LONG_WORK},
    {API "/builds/*/kernel", QUEUE_LONG_WORK},
    {API "/cells", QUEUE_LONG_WORK},
    {API "/cells/*/benchmarks", QUEUE_LONG_WORK},
    {API "/cells/*/kernels", QUEUE_LONG_WORK},
    {API "/explain", QUEUE_LONG_WORK},
    {API "/projects/*/benchmark", QUEUE_LONG_WORK},
    {API "/projects/*/kernel", QUEUE_LONG_WORK},
    {API "/projects/*/tests", QUEUE_LONG_WORK},
    {API "/reclassify", QUEUE_LONG_WORK},
    {"/metrics", QUEUE_LONG_WORK},
};

/* QUEUE_COUNT for none. */
static RouteQueue queue_of(const Route *route)
{
    for (gsize i = 0; i < G_N_ELEMENTS(QUEUED_ROUTES); i++)
        if (g_str_equal(route->path, QUEUED_ROUTES[i].path))
            return QUEUED_ROUTES[i].queue;
    return QUEUE_COUNT;
}

gboolean route_has_queue(const Route *route)
{
    return queue_of(route) != QUEUE_COUNT;
}

struct RouteQueues {
    void (*handle)(Request *request);
    GMutex lock; /* no request may be added once the threads are being freed */
    int closed;  /* atomic */
    GThreadPool *threads[QUEUE_COUNT];
};

static void run(gpointer data, gpointer context)
{
    Request *request = data;
    RouteQueues *queues = context;
    if (g_atomic_int_get(&queues->closed))
        reply_problem(request, MHD_HTTP_SERVICE_UNAVAILABLE, STOPPING);
    else
        queues->handle(request);
    MHD_resume_connection(request->connection);
}

RouteQueues *route_queues_new(void (*handle)(Request *request))
{
    RouteQueues *queues = g_new0(RouteQueues, 1);
    queues->handle = handle;
    g_mutex_init(&queues->lock);
    for (RouteQueue queue = 0; queue < QUEUE_COUNT; queue++)
        queues->threads[queue] = g_thread_pool_new(run, queues, THREADS_EACH, FALSE, NULL);
    return queues;
}

gboolean route_queues_add(RouteQueues *queues, Request *request, GError **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&queues->lock);
    GThreadPool *threads = queues->threads[queue_of(request->route)];
    if (g_atomic_int_get(&queues->closed))
        return heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, STOPPING);
    if (g_thread_pool_unprocessed(threads) >= MAX_WAITING)
        return heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE,
                           "%d requests like this one are waiting, which is the limit; try later",
                           MAX_WAITING);
    MHD_suspend_connection(request->connection);
    g_thread_pool_push(threads, request, NULL);
    return TRUE;
}

void route_queues_close(RouteQueues *queues)
{
    g_mutex_lock(&queues->lock);
    g_atomic_int_set(&queues->closed, TRUE);
    g_mutex_unlock(&queues->lock);
    for (RouteQueue queue = 0; queue < QUEUE_COUNT; queue++)
        g_thread_pool_free(queues->threads[queue], FALSE, TRUE);
}

void route_queues_free(RouteQueues *queues)
{
    g_mutex_clear(&queues->lock);
    g_free(queues);
}
