#include "daemon/http/reply_cache.h"

#include "daemon/http/reply.h"

#define ENTRIES 16
#define MAX_BODY_BYTES (128 * 1024)
/* Replies also expire by age, since a mute can end and the queue can pause with no write to the store. */
#define LIFETIME G_TIME_SPAN_SECOND

typedef struct {
    char *key;
    char *body; /* a GRefString */
    guint version;
    gint64 expires;
} CachedReply;

struct ReplyCache {
    GMutex lock;
    CachedReply entries[ENTRIES];
};

ReplyCache *reply_cache_new(void)
{
    ReplyCache *cache = g_new0(ReplyCache, 1);
    g_mutex_init(&cache->lock);
    return cache;
}

static void cached_reply_clear(CachedReply *entry)
{
    g_free(entry->key);
    g_clear_pointer(&entry->body, g_ref_string_release);
}

void reply_cache_free(ReplyCache *cache)
{
    for (int i = 0; i < ENTRIES; i++)
        cached_reply_clear(&cache->entries[i]);
    g_mutex_clear(&cache->lock);
    g_free(cache);
}

static char *key_of(const Request *request)
{
    GString *key = g_string_new(request->route->path);
    g_string_append_printf(key, " %" G_GINT64_FORMAT, request->visibility);
    GHashTableIter parameters;
    const char *name, *value;
    /* The lengths are included so that a value cannot look like further parameters. */
    for (g_hash_table_iter_init(&parameters, request->query);
         g_hash_table_iter_next(&parameters, (gpointer *)&name, (gpointer *)&value);)
        g_string_append_printf(key, " %zu:%s %zu:%s", strlen(name), name, strlen(value), value);
    return g_string_free(key, FALSE);
}

static char *look_up(ReplyCache *cache, const char *key, guint version)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&cache->lock);
    const CachedReply *entry = &cache->entries[g_str_hash(key) % ENTRIES];
    gboolean fresh = g_strcmp0(entry->key, key) == 0 && entry->version == version &&
                     g_get_monotonic_time() < entry->expires;
    return fresh ? g_ref_string_acquire(entry->body) : NULL;
}

static void keep(ReplyCache *cache, const char *key, guint version, char *body)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&cache->lock);
    CachedReply *entry = &cache->entries[g_str_hash(key) % ENTRIES];
    cached_reply_clear(entry);
    *entry =
        (CachedReply){g_strdup(key), g_ref_string_acquire(body), version, g_get_monotonic_time() + LIFETIME};
}

gboolean reply_cached(Request *request, DocumentFinder *find, GError **error)
{
    ReplyCache *cache = request->shared->replies;
    g_autofree char *key = key_of(request);
    /* Read the version first, so that a write during `find` makes the cached reply out of date. */
    guint version = store_version(request->store);
    gboolean stable = version != STORE_CHANGING;
    char *body = stable ? look_up(cache, key, version) : NULL;
    if (!body) {
        g_autoptr(json_t) document = find(request, error);
        if (!document)
            return FALSE;
        g_autofree char *text = encode_document(document);
        body = g_ref_string_new(text);
        if (stable && g_ref_string_length(body) <= MAX_BODY_BYTES)
            keep(cache, key, version, body);
    }
    return reply_with(
        request, MHD_HTTP_OK, "application/json",
        MHD_create_response_from_buffer_with_free_callback(
            g_ref_string_length(body), body, (MHD_ContentReaderFreeCallback)g_ref_string_release));
}
