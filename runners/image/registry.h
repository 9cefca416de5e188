/* Asks a registry for an image, through skopeo. Messages do not name the image: the caller adds that. */
#pragma once

#include "matrix/plan/image_access.h"

typedef struct {
    const ImageReference *reference;
    const ImageLogin *login; /* or NULL */
    gboolean own_login;   /* with no `login`: use what this user gave to `skopeo login` or `docker login` */
    gboolean unreachable; /* set when a call fails because the registry is down, busy or out of reach */
} Registry;

/* The manifest or index with this digest, checked against it. With `digest` NULL, that of the reference's
 * tag. Sets `found` to its digest, which the caller frees. */
json_t *registry_read_manifest(Registry *registry, const char *digest, char **found, GError **error);
/* The configuration of the image whose manifest has this digest. */
json_t *registry_read_config(Registry *registry, const char *digest, GError **error);

#define LAYOUT_TAG "image"

/* Downloads that image as an OCI layout in `layout`, under LAYOUT_TAG and with gzip layers. `size` is what
 * the manifest claims. Shows progress. */
gboolean registry_download(Registry *registry, const char *digest, const char *layout, gint64 size,
                           gint64 max_bytes, GError **error);
