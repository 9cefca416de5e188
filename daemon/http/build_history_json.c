#include "daemon/http/build_history_json.h"

#include "daemon/service/build_history.h"

static void add_to_cause(json_t *cause, const CauseHistory *history)
{
    json_t *is_new =
        history->novelty == NOVELTY_UNKNOWN ? json_null() : json_boolean(history->novelty == NOVELTY_NEW);
    json_object_update_new(cause,
                           json_pack("{so ss? so sb}", "new", is_new, "since", history->since, "regression",
                                     encode_id(history->regression), "muted", history->muted));
}

gboolean build_history_add_to_json(Store *store, const GPtrArray *builds, const GPtrArray *documents,
                                   GError **error)
{
    g_autoptr(GPtrArray) histories = build_history_list(store, builds, error);
    if (!histories)
        return FALSE;
    for (guint i = 0; i < histories->len; i++) {
        const BuildHistory *history = histories->pdata[i];
        json_t *build = documents->pdata[i];
        json_object_set_new(build, "branch", encode_text(history->branch));
        json_object_set_new(build, "bisect", encode_id(history->bisect));
        for (guint cause = 0; cause < history->causes->len; cause++)
            add_to_cause(json_array_get(json_object_get(build, "causes"), cause),
                         history->causes->pdata[cause]);
    }
    return TRUE;
}
