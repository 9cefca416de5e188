#include "matrix/model/regression.h"

static json_t *episode_to_json(const Episode *episode)
{
    return json_pack("{ss ss ss? sI sI}", "last_good", episode->last_good, "first_bad", episode->first_bad,
                     "fixed_in", episode->fixed_in, "first_build", (json_int_t)episode->first_build,
                     "last_build", (json_int_t)episode->last_build);
}

json_t *episodes_to_json(const GPtrArray *episodes)
{
    return encode_list(episodes, (Encoder)episode_to_json);
}

GPtrArray *episodes_from_json(const json_t *json)
{
    GPtrArray *episodes = episode_list_new();
    size_t i;
    const json_t *item;
    json_array_foreach (json, i, item) {
        Episode *episode = g_new(Episode, 1);
        *episode = (Episode){decode_text(item, "last_good"), decode_text(item, "first_bad"),
                             decode_text(item, "fixed_in"), decode_integer(item, "first_build"),
                             decode_integer(item, "last_build")};
        g_ptr_array_add(episodes, episode);
    }
    return episodes;
}

json_t *cell_ids_to_json(const GArray *ids)
{
    json_t *json = json_array();
    for (guint i = 0; i < ids->len; i++)
        json_array_append_new(json, json_integer(g_array_index(ids, gint64, i)));
    return json;
}

GArray *cell_ids_from_json(const json_t *json)
{
    GArray *ids = g_array_new(FALSE, FALSE, sizeof(gint64));
    size_t i;
    const json_t *item;
    json_array_foreach (json, i, item) {
        gint64 id = json_integer_value(item);
        g_array_append_val(ids, id);
    }
    return ids;
}

json_t *baseline_to_json(const Baseline *baseline)
{
    return json_pack("{sI sI sI sI sI sb}", "good_build", (json_int_t)baseline->good_build, "good_cell",
                     (json_int_t)baseline->good_cell, "bad_build", (json_int_t)baseline->bad_build,
                     "bad_cell", (json_int_t)baseline->bad_cell, "closing_build",
                     (json_int_t)baseline->closing_build, "dropped", baseline->dropped);
}

Baseline *baseline_from_json(const json_t *json)
{
    Baseline *baseline = g_new(Baseline, 1);
    *baseline = (Baseline){decode_integer(json, "good_build"),    decode_integer(json, "good_cell"),
                           decode_integer(json, "bad_build"),     decode_integer(json, "bad_cell"),
                           decode_integer(json, "closing_build"), decode_boolean(json, "dropped")};
    return baseline;
}

json_t *regression_to_json(const Regression *regression)
{
    const Episode *latest = regression_latest_episode(regression);
    json_t *json = json_pack(
        "{sI ss so ss ss so so so ss ss}", "id", (json_int_t)regression->id, "project", regression->project,
        "branch", encode_text(regression->branch), "signature", regression->signature, "category",
        regression_category_name(regression), "text", encode_text(regression->text), "hint",
        encode_text(regression->hint), "test", encode_text(regression->test), "state",
        REGRESSION_STATE_NAMES[regression->state], "trigger", REGRESSION_TRIGGER_NAMES[regression->trigger]);
    json_object_update_new(json,
                           json_pack("{ss ss ss? so so si sI sI so}", "last_good", latest->last_good,
                                     "first_bad", latest->first_bad, "fixed_in", latest->fixed_in, "subject",
                                     encode_text(regression->subject), "author",
                                     encode_text(regression->author), "suspects", regression->suspects,
                                     "last_good_cell", (json_int_t)regression->last_good_cell,
                                     "first_bad_cell", (json_int_t)regression->first_bad_cell, "differences",
                                     input_differences_to_json(regression->differences)));
    json_object_update_new(
        json, json_pack("{so so so so so sb so so}", "where", selector_to_json(regression->where), "summary",
                        encode_text(regression->summary), "cells", cell_ids_to_json(regression->cells),
                        "episodes", episodes_to_json(regression->episodes), "bisect",
                        regression->bisect ? json_integer(regression->bisect) : json_null(), "muted",
                        regression->muted, "opened_at", encode_time(regression->opened_at), "closed_at",
                        encode_time(regression->closed_at)));
    json_object_set_new(json, "first_bad_build", json_integer(regression->first_bad_build));
    json_object_set_new(json, "kind", json_string(REGRESSION_KIND_NAMES[regression->kind]));
    if (regression->kind == REGRESSION_PERFORMANCE) {
        changes_add_to_json(json, regression->changes);
        json_object_set_new(json, "accepted_by", encode_text(regression->accepted_by));
    }
    return json;
}
