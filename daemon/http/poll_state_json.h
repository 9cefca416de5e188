/* The API's JSON for a project's last poll and its schedules. */
#pragma once

#include "daemon/store/poll_state.h"

json_t *poll_state_to_json(const PollState *state);
