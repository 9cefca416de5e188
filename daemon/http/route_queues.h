/* Runs the handlers that can take long on threads of their own. Their connections sleep meanwhile, so that
 * the server's threads go on with other requests. */
#pragma once

#include "daemon/http/request.h"

typedef struct RouteQueues RouteQueues;

/* `handle` is called on a queue's thread, and must leave a reply in the request. */
RouteQueues *route_queues_new(void (*handle)(Request *request));
gboolean route_has_queue(const Route *route);
/* Call this from the server's callback, for a request whose route has a queue. The server calls back again
 * once the request has its reply. Fails if the queue is full or closed. */
gboolean route_queues_add(RouteQueues *queues, Request *request, GError **error);
/* Waits for the handlers that are running, and refuses the other requests. Call this before stopping the
 * server, which cannot stop while a connection sleeps. */
void route_queues_close(RouteQueues *queues);
void route_queues_free(RouteQueues *queues);
