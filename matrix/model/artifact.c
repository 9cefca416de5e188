#include "matrix/model/artifact.h"

Artifact *artifact_new(const char *path, const char *sha256, gint64 size)
{
    Artifact *artifact = g_new(Artifact, 1);
    *artifact = (Artifact){g_strdup(path), g_strdup(sha256), size};
    return artifact;
}

Artifact *artifact_copy(const Artifact *artifact)
{
    return artifact_new(artifact->path, artifact->sha256, artifact->size);
}

void artifact_free(Artifact *artifact)
{
    g_free(artifact->path);
    g_free(artifact->sha256);
    g_free(artifact);
}

json_t *artifact_to_json(const Artifact *artifact)
{
    return json_pack("{so ss sI}", "path", encode_text(artifact->path), "sha256", artifact->sha256, "size",
                     (json_int_t)artifact->size);
}

Artifact *artifact_from_json(const json_t *json)
{
    return artifact_new(peek_text(json, "path"), peek_text(json, "sha256"), decode_integer(json, "size"));
}
