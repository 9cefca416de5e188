#include "daemon/http/reply.h"
#include "daemon/http/routes.h"
#include "runners/gpu/card_query.h"
#include "runners/gpu/quarantine.h"

#define QUERY_LIFETIME (G_TIME_SPAN_SECOND)

/* Only one thread at a time queries the driver, and the others use the last answer. A driver that hangs must
 * not block the whole server. */
static json_t *query_cards_cached(void)
{
    static GMutex asking, guard;
    static json_t *latest;
    static gint64 taken_at;

    g_mutex_lock(&guard);
    gboolean first = !latest;
    g_mutex_unlock(&guard);
    if (first)
        g_mutex_lock(&asking);
    if (first || g_mutex_trylock(&asking)) {
        json_t *fresh =
            !latest || g_get_monotonic_time() - taken_at > QUERY_LIFETIME ? card_query_run() : NULL;
        if (fresh) {
            g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&guard);
            json_decref(latest);
            latest = fresh;
            taken_at = g_get_monotonic_time();
        }
        g_mutex_unlock(&asking);
    }
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&guard);
    return json_incref(latest);
}

static gboolean list_cards(Request *request, GError **error)
{
    if (!request_allow(request, SCOPE_READ, 0, error))
        return FALSE;
    const Config *config = request->shared->config;
    g_autoptr(json_t) queried = query_cards_cached();
    g_autoptr(GpuInventory) gpu_inventory = card_query_read(queried, config->home, config->allowed_gpus);
    return reply_json(request, MHD_HTTP_OK,
                      gpu_inventory_describe(gpu_inventory, store_folder(request->store)));
}

static gboolean release_card(Request *request, GError **error)
{
    return request_allow(request, SCOPE_ADMIN, 0, error) &&
           quarantine_release(request->shared->config->home, request->arguments[0], error) &&
           reply_nothing(request);
}

const Route GPU_ROUTES[] = {
    {"GET", API "/gpus", list_cards, ACCESS_TOKEN, NULL, 0},
    {"POST", API "/gpus/*/release", release_card, ACCESS_TOKEN, NULL, 0},
    {0},
};
