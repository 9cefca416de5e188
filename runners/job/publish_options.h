/* What a publish job needs beside the members of every job. */
#pragma once

#include "matrix/model/artifact.h"

/* The artifacts of one cell. */
typedef struct {
    char *name;           /* of the folder that the step sees */
    char *path;           /* where they are kept */
    GPtrArray *artifacts; /* Artifact */
} ArtifactFolder;

void artifact_folder_free(ArtifactFolder *folder);

typedef struct {
    gint64 build;
    char *event;
    GPtrArray *folders;   /* ArtifactFolder */
    gboolean fetch_first; /* the seed lacks what the recipe's fetch step brings */
} PublishOptions;

json_t *publish_options_to_json(const PublishOptions *options);
PublishOptions publish_options_from_json(const json_t *json);
void publish_options_clear(PublishOptions *options);
