#include "matrix/model/secret_mask.h"

#include "matrix/model/each.h"

#define STARS "***"

struct SecretMask {
    GPtrArray *patterns; /* char * */
    SecretMaskSink *sink;
    gpointer context;
    GString *held;
    GString *is_secret; /* a flag for each held byte, since secrets can overlap */
    gboolean starred;   /* the last byte passed on belonged to a secret */
};

static void add_pattern(SecretMask *mask, const char *text)
{
    if (strlen(text) >= SECRET_MIN_BYTES)
        g_ptr_array_add(mask->patterns, g_strdup(text));
}

SecretMask *secret_mask_new(GStrv secrets, SecretMaskSink *sink, gpointer context)
{
    SecretMask *mask = g_new(SecretMask, 1);
    *mask = (SecretMask){
        g_ptr_array_new_with_free_func(g_free), sink, context, g_string_new(NULL), g_string_new(NULL), FALSE};
    for (; secrets && *secrets; secrets++) {
        const char *value = strchr(*secrets, '=') + 1;
        add_pattern(mask, value);
        g_auto(GStrv) lines = g_strsplit(value, "\n", -1);
        for (GStrv line = lines; *line; line++)
            if (!g_str_equal(g_strstrip(*line), value))
                add_pattern(mask, *line);
    }
    return mask;
}

void secret_mask_free(SecretMask *mask)
{
    g_ptr_array_unref(mask->patterns);
    g_string_free(mask->held, TRUE);
    g_string_free(mask->is_secret, TRUE);
    g_free(mask);
}

/* Flags the held bytes that match the pattern. Returns how many bytes at the end could be the start of
 * another match. */
static gsize mark_matches(SecretMask *mask, const char *pattern)
{
    gsize length = strlen(pattern);
    const char *start = mask->held->str, *end = start + mask->held->len;
    for (const char *at = start; (at = memmem(at, end - at, pattern, length)); at++)
        memset(mask->is_secret->str + (at - start), TRUE, length);
    gsize open = MIN(length - 1, mask->held->len);
    while (open > 0 && memcmp(end - open, pattern, open) != 0)
        open--;
    return open;
}

static void release(SecretMask *mask, gsize count)
{
    const char *flags = mask->is_secret->str;
    for (gsize at = 0; at < count;) {
        const char *change = memchr(flags + at, !flags[at], count - at);
        gsize next = change ? (gsize)(change - flags) : count;
        if (!flags[at])
            mask->sink(mask->held->str + at, next - at, mask->context);
        else if (!mask->starred)
            mask->sink(STARS, strlen(STARS), mask->context);
        mask->starred = flags[at] != 0;
        at = next;
    }
    g_string_erase(mask->held, 0, (gssize)count);
    g_string_erase(mask->is_secret, 0, (gssize)count);
}

void secret_mask_feed(const char *data, gsize length, gpointer context)
{
    SecretMask *mask = context;
    if (mask->patterns->len == 0) {
        mask->sink(data, length, mask->context);
        return;
    }
    g_string_append_len(mask->held, data, (gssize)length);
    g_string_set_size(mask->is_secret, mask->held->len);
    memset(mask->is_secret->str + mask->held->len - length, FALSE, length);
    gsize kept = 0;
    EACH (const char, pattern, mask->patterns) {
        gsize open = mark_matches(mask, pattern);
        kept = MAX(kept, open);
    }
    release(mask, mask->held->len - kept);
}

void secret_mask_flush(SecretMask *mask)
{
    release(mask, mask->held->len);
    mask->starred = FALSE;
}

static void append_to(const char *data, gsize length, gpointer text)
{
    g_string_append_len(text, data, (gssize)length);
}

void secret_mask_text(GStrv secrets, char **text)
{
    if (!*text || !secrets || !*secrets)
        return;
    GString *masked = g_string_new(NULL);
    g_autoptr(SecretMask) mask = secret_mask_new(secrets, append_to, masked);
    secret_mask_feed(*text, strlen(*text), mask);
    secret_mask_flush(mask);
    g_free(*text);
    *text = g_string_free(masked, FALSE);
}

static void mask_value(SecretMask *mask, json_t *json)
{
    size_t i;
    const char *key;
    json_t *member;
    json_array_foreach (json, i, member)
        mask_value(mask, member);
    json_object_foreach (json, key, member)
        mask_value(mask, member);
    if (json_is_string(json)) {
        GString *masked = g_string_truncate(mask->context, 0);
        secret_mask_feed(json_string_value(json), json_string_length(json), mask);
        secret_mask_flush(mask);
        json_string_setn_nocheck(json, masked->str, masked->len);
    }
}

void secret_mask_json(GStrv secrets, json_t *json)
{
    g_autoptr(GString) masked = g_string_new(NULL);
    g_autoptr(SecretMask) mask = secret_mask_new(secrets, append_to, masked);
    if (mask->patterns->len > 0)
        mask_value(mask, json);
}
