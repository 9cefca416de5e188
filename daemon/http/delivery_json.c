#include "daemon/http/delivery_json.h"

json_t *delivery_to_json(const Delivery *delivery)
{
    const ForgeEvent *forge_event = delivery->forge_event ? delivery->forge_event : &(ForgeEvent){0};
    return json_pack("{sI ss so ss? so so so so sb ss so so so so}", "id", (json_int_t)delivery->id, "via",
                     DELIVERY_VIA_NAMES[delivery->via], "forge_id", encode_text(delivery->forge_id), "event",
                     delivery->forge_event ? FORGE_EVENT_KIND_NAMES[forge_event->kind] : NULL, "ref",
                     encode_text(forge_event->ref), "commit", encode_text(forge_event->commit), "title",
                     encode_text(forge_event->title), "sender", encode_text(forge_event->sender), "from_fork",
                     forge_event->from_fork, "result", DELIVERY_RESULT_NAMES[delivery->result], "reason",
                     encode_text(delivery->reason), "build", encode_id(delivery->build), "replay_of",
                     encode_id(delivery->replay_of), "received_at", encode_time(delivery->received_at));
}
