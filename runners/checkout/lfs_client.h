/* Downloads from a Git LFS server, by its batch API. */
#pragma once

#include "runners/checkout/checkout.h"
#include "runners/checkout/url.h"

#define LFS_OID_LENGTH 64

typedef struct {
    char oid[LFS_OID_LENGTH + 1]; /* the SHA-256 of the file */
    gint64 size;
} LfsObject;

/* Where `store`, an lfs/objects folder, keeps the object. The caller frees it. */
char *lfs_object_path(const char *store, const LfsObject *object);

/* Downloads the objects (LfsObject) into the store. An object is stored only if its size and hash are right.
 * The error is about the first object that could not be downloaded. */
gboolean lfs_download(const CheckoutRequest *request, const RepoUrl *server, const GPtrArray *objects,
                      const char *store, GError **error);
