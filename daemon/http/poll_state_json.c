#include "daemon/http/poll_state_json.h"

static json_t *schedule_to_json(const Schedule *schedule)
{
    return json_pack("{so so so}", "tier", encode_text(schedule->tier), "cron", encode_text(schedule->cron),
                     "due_at", encode_time(schedule->due_at));
}

json_t *poll_state_to_json(const PollState *state)
{
    return json_pack("{so so so}", "looked_at", encode_time(state->polled_at), "error",
                     encode_text(state->error), "schedules",
                     encode_list(state->schedules, (Encoder)schedule_to_json));
}
