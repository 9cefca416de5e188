/* Masks secrets in what a job reports. This only guards against accidents: a step that encodes a secret,
 * or puts it in an artifact, still leaks it. */
#pragma once

#include "matrix/model/json_codec.h"

/* Masking a shorter secret would hide ordinary words. */
#define SECRET_MIN_BYTES 8
#define SECRET_MAX_BYTES (32 * 1024)

typedef struct SecretMask SecretMask;
typedef void SecretMaskSink(const char *data, gsize length, gpointer context);

/* `secrets` are "NAME=VALUE", or NULL for none. Each line of a value is masked by itself too. */
SecretMask *secret_mask_new(GStrv secrets, SecretMaskSink *sink, gpointer context);
void secret_mask_free(SecretMask *mask);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SecretMask, secret_mask_free)

/* Passes the data on, with *** in place of each secret. It holds back only the last bytes, if they could
 * be the start of a secret. This function is itself a SecretMaskSink, with the SecretMask as its context. */
void secret_mask_feed(const char *data, gsize length, gpointer context);
/* Passes on what was held back. */
void secret_mask_flush(SecretMask *mask);

/* Replaces `*text` with a masked copy, unless it is NULL. */
void secret_mask_text(GStrv secrets, char **text);
/* Masks each string in the document. */
void secret_mask_json(GStrv secrets, json_t *json);
