/* Encodes and decodes the model's fields as JSON. The decoders treat a missing or mistyped member as
 * absent. */
#pragma once

#include <glib.h>
#include <jansson.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

typedef json_t *(*Encoder)(gconstpointer item);
typedef gpointer (*Decoder)(const json_t *json);

/* NULL gives null, and broken UTF-8 is repaired, so these never fail. Use them with json_pack's "o". */
json_t *encode_text(const char *text);
json_t *encode_strv(char *const *strings);
json_t *encode_list(const GPtrArray *items, Encoder encode);
/* RFC 3339 in UTC for milliseconds since 1970; 0 gives null. */
json_t *encode_time(gint64 milliseconds);
/* An id of 0 gives null. */
json_t *encode_id(gint64 id);
/* Compact text. The caller frees it with g_free. */
char *encode_document(const json_t *json);

/* Borrowed from the object; NULL if absent. */
const char *peek_text(const json_t *object, const char *key);
/* The caller owns what these return. An absent list is an empty one. */
char *decode_text(const json_t *object, const char *key);
GStrv decode_strv(const json_t *object, const char *key);
GPtrArray *decode_list(const json_t *object, const char *key, Decoder decode, GDestroyNotify free_item);
gint64 decode_integer(const json_t *object, const char *key);
gboolean decode_boolean(const json_t *object, const char *key);

/* A list of "NAME=VALUE", as g_environ_getenv reads it, is an object in JSON. NULL is null. */
json_t *encode_variables(char *const *variables);
GStrv decode_variables(const json_t *object, const char *key);

/* `names` is a NULL-terminated array in the order of an enum. Returns the value that `name` stands for,
 * else `otherwise`. */
int decode_name(const char *const *names, const char *name, int otherwise);
