#include "runners/job/publish_options.h"

void artifact_folder_free(ArtifactFolder *folder)
{
    g_free(folder->name);
    g_free(folder->path);
    g_ptr_array_unref(folder->artifacts);
    g_free(folder);
}

static json_t *folder_to_json(const ArtifactFolder *folder)
{
    return json_pack("{so so so}", "name", encode_text(folder->name), "path", encode_text(folder->path),
                     "artifacts", encode_list(folder->artifacts, (Encoder)artifact_to_json));
}

static ArtifactFolder *folder_from_json(const json_t *json)
{
    ArtifactFolder *folder = g_new(ArtifactFolder, 1);
    *folder = (ArtifactFolder){
        decode_text(json, "name"), decode_text(json, "path"),
        decode_list(json, "artifacts", (Decoder)artifact_from_json, (GDestroyNotify)artifact_free)};
    return folder;
}

json_t *publish_options_to_json(const PublishOptions *options)
{
    return json_pack(
        "{sI so so sb}", "build", (json_int_t)options->build, "event", encode_text(options->event), "folders",
        encode_list(options->folders, (Encoder)folder_to_json), "fetch_first", options->fetch_first);
}

PublishOptions publish_options_from_json(const json_t *json)
{
    return (PublishOptions){
        .build = decode_integer(json, "build"),
        .event = decode_text(json, "event"),
        .folders =
            decode_list(json, "folders", (Decoder)folder_from_json, (GDestroyNotify)artifact_folder_free),
        .fetch_first = decode_boolean(json, "fetch_first"),
    };
}

void publish_options_clear(PublishOptions *options)
{
    g_free(options->event);
    g_clear_pointer(&options->folders, g_ptr_array_unref);
}
