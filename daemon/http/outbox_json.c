#include "daemon/http/outbox_json.h"

#include "matrix/model/pull_request.h"

json_t *outbox_message_to_json(const OutboxMessage *message)
{
    return json_pack("{sI ss so so so so ss so si so so so}", "id", (json_int_t)message->id, "kind",
                     message->commit         ? "status"
                     : message->pull_request ? "comment"
                                             : "notification",
                     "commit", encode_text(message->commit), "pull_request",
                     encode_id(pull_request_number(message->pull_request)), "listener",
                     encode_id(message->listener), "regression", encode_id(message->regression), "state",
                     MESSAGE_STATE_NAMES[message->state], "text", encode_text(message->text), "attempts",
                     message->attempts, "error", encode_text(message->error), "changed_at",
                     encode_time(message->changed_at), "retry_at",
                     encode_time(message->state == MESSAGE_WAITING ? message->due_at : 0));
}

json_t *listener_to_json(const Listener *listener)
{
    g_autofree char *host = NULL;
    g_uri_split_network(listener->url, G_URI_FLAGS_ENCODED, NULL, &host, NULL, NULL);
    return json_pack("{sI so ss sb so}", "id", (json_int_t)listener->id, "host", encode_text(host), "format",
                     LISTENER_FORMAT_NAMES[listener->format], "performance", listener->performance,
                     "created_at", encode_time(listener->created_at));
}
