#include "daemon/http/bisect_json.h"

#include "matrix/history/bisect_progress.h"

static json_t *probes_to_json(const Bisect *bisect)
{
    json_t *list = json_array();
    for (guint i = 0; i < bisect->probes->len; i++) {
        const BisectProbe *probe = &g_array_index(bisect->probes, BisectProbe, i);
        json_array_append_new(
            list, json_pack("{ss sI ss?}", "value", bisect_candidate(bisect, probe->candidate), "build",
                            (json_int_t)probe->build, "verdict",
                            probe->mark == BISECT_MARK_UNTRIED ? NULL : BISECT_MARK_NAMES[probe->mark]));
    }
    return list;
}

json_t *bisect_to_json(const Bisect *bisect)
{
    g_autoptr(GPtrArray) suspects = bisect_suspects(bisect);
    return json_pack(
        "{sI ss so ss ss ss? so sb ss so ss? ss? so so so so}", "id", (json_int_t)bisect->id, "project",
        bisect->project, "regression", bisect->regression ? json_integer(bisect->regression) : json_null(),
        "kind", REGRESSION_KIND_NAMES[bisect->performance ? REGRESSION_PERFORMANCE : REGRESSION_FAILURE],
        "signature", bisect->signature, "axis", bisect->axis, "axes", axes_to_json(bisect->axes),
        "background", bisect->background, "state", BISECT_STATE_NAMES[bisect->state], "summary",
        encode_text(bisect->summary), "last_good", bisect_candidate(bisect, bisect->last_good), "first_bad",
        bisect_candidate(bisect, bisect->first_bad), "suspects", encode_list(suspects, (Encoder)encode_text),
        "probes", probes_to_json(bisect), "created_at", encode_time(bisect->created_at), "finished_at",
        encode_time(bisect->finished_at));
}
