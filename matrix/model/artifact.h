/* Defines an artifact: a file that a cell's build made, and that is kept. */
#pragma once

#include "matrix/model/json_codec.h"

typedef struct {
    char *path;
    char *sha256;
    gint64 size;
} Artifact;

Artifact *artifact_new(const char *path, const char *sha256, gint64 size);
Artifact *artifact_copy(const Artifact *artifact);
void artifact_free(Artifact *artifact);

json_t *artifact_to_json(const Artifact *artifact);
Artifact *artifact_from_json(const json_t *json);
