#include "matrix/model/delivery.h"

const char *const DELIVERY_VIA_NAMES[] = {"hook", "poll", "schedule", "replay", NULL};
const char *const DELIVERY_RESULT_NAMES[] = {"started", "ignored", "duplicate", "failed", "refused", NULL};

void delivery_free(Delivery *delivery)
{
    g_free(delivery->forge_id);
    g_clear_pointer(&delivery->forge_event, forge_event_free);
    g_free(delivery->reason);
    g_free(delivery);
}
