/* Keeps secrets out of what a job reports. It guards against accidents: a step that encodes a secret, or puts
 * it in an artifact, gives it away. */
#pragma once

#include "matrix/model/json_codec.h"

/* Anything shorter would strike out ordinary words. */
#define SECRET_MIN_BYTES 8
#define SECRET_MAX_BYTES (32 * 1024)

typedef struct SecretMask SecretMask;
typedef void SecretMaskSink(const char *data, gsize length, gpointer context);

/* `secrets` are "NAME=VALUE", or NULL for none. Each line of a value is masked by itself too. */
SecretMask *secret_mask_new(GStrv secrets, SecretMaskSink *sink, gpointer context);
void secret_mask_free(SecretMask *mask);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SecretMask, secret_mask_free)

/* Passes the data on with *** for each secret, holding back only an end that could be the start of one. It is
 * a sink itself, with the Mask as its context. */
void secret_mask_feed(const char *data, gsize length, gpointer context);
/* Passes on what was held back. */
void secret_mask_flush(SecretMask *mask);

/* Replaces the text, unless it is NULL. */
void secret_mask_text(GStrv secrets, char **text);
/* Masks each string in the document. */
void secret_mask_json(GStrv secrets, json_t *json);
