#include "matrix/model/publication.h"

#include "matrix/model/built_in_axes.h"

#define MAX_NAME_BYTES 255
#define HASH_DIGITS 16

void publication_free(Publication *publication)
{
    cell_free(publication->job);
    g_free(publication->skipped);
    g_free(publication);
}

json_t *publication_to_json(const Publication *publication)
{
    if (!publication->job)
        return json_pack("{ss so s[]}", "state", STEP_STATE_NAMES[STEP_SKIPPED], "reason",
                         encode_text(publication->skipped), "failures");
    static const char *const KEYS[] = {"id",       "axes",       "state",      "reason",
                                       "failures", "started_at", "finished_at"};
    g_autoptr(json_t) job = cell_to_json(publication->job);
    json_t *json = json_object();
    for (gsize i = 0; i < G_N_ELEMENTS(KEYS); i++)
        json_object_set(json, KEYS[i], json_object_get(job, KEYS[i]));
    return json;
}

Publication *publication_from_json(const json_t *json)
{
    if (!json_is_object(json))
        return NULL;
    Publication *publication = g_new0(Publication, 1);
    if (decode_integer(json, "id"))
        publication->job = cell_from_json(json);
    else
        publication->skipped = decode_text(json, "reason");
    return publication;
}

char *publication_folder_name(const Axes *axes)
{
    GString *name = g_string_new(NULL);
    for (guint i = 0; i < axes->names->len; i++) {
        const char *axis = axes->names->pdata[i];
        const BuiltInAxis *built_in = built_in_axis_find(axis);
        g_string_append_printf(name, "%s%s%s", i ? "," : "", built_in ? built_in->label_prefix : axis,
                               built_in ? "" : "=");
        g_string_append_uri_escaped(name, axes->values->pdata[i], "+", FALSE);
    }
    if (name->len > MAX_NAME_BYTES) {
        g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, name->str, -1);
        g_string_append_printf(g_string_truncate(name, MAX_NAME_BYTES - HASH_DIGITS - 1), "~%.*s",
                               HASH_DIGITS, hash);
    }
    return g_string_free(name, FALSE);
}
