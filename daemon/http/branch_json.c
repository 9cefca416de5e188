#include "daemon/http/branch_json.h"

#include "matrix/history/support_table.h"
#include "matrix/model/each.h"

json_t *branch_to_json(const Branch *branch)
{
    return json_pack("{sI sI so ss ss sb si so}", "id", (json_int_t)branch->id, "build",
                     (json_int_t)branch->build, "name", encode_text(branch->name), "commit", branch->commit,
                     "state", BUILD_STATE_NAMES[branch->state], "default", branch->is_default,
                     "open_regressions", branch->open_regressions, "finished_at",
                     encode_time(branch->finished_at));
}

json_t *branch_status_to_json(const BranchStatus *status)
{
    gboolean built = status->deciding_build != 0;
    return json_pack("{so ss? so so si si}", "ref", encode_text(*status->ref ? status->ref : NULL), "state",
                     built ? BUILD_STATE_NAMES[status->state] : NULL, "commit", encode_text(status->tip),
                     "build", encode_id(status->deciding_build), "cells", (int)status->cells->len, "failed",
                     status->failed);
}

static json_t *encode_measurement(gint64 value)
{
    return value < 0 ? json_null() : json_integer(value);
}

json_t *trend_point_to_json(const TrendPoint *point)
{
    return json_pack("{sI ss so ss so si so so}", "id", (json_int_t)point->build, "commit", point->commit,
                     "subject", encode_text(point->subject), "state", BUILD_STATE_NAMES[point->state],
                     "finished_at", encode_time(point->finished_at), "cells", point->cells, "build_ms",
                     encode_measurement(point->build_ms), "peak_memory",
                     encode_measurement(point->peak_memory));
}

json_t *support_table_to_json(const char *project, const BranchStatus *status, const GPtrArray *entries)
{
    json_t *list = json_array();
    EACH (const SupportEntry, entry, entries) {
        json_t *item = axes_to_json(entry->axes);
        json_object_update_new(item, json_pack("{ss sI ss sb}", "status", SUPPORT_NAMES[entry->status],
                                               "cell", (json_int_t)entry->cell->id, "commit",
                                               branch_status_commit_of(status, entry->cell), "earlier",
                                               branch_status_is_earlier(status, entry->cell)));
        json_array_append_new(list, item);
    }
    return json_pack("{ss so ss sI so so}", "project", project, "ref", encode_text(status->ref), "commit",
                     status->commit, "build", (json_int_t)status->build, "status",
                     branch_status_to_json(status), "entries", list);
}
