#include "daemon/cli/toolchain_images.h"

#include "daemon/cli/commands.h"
#include "matrix/model/each.h"
#include "matrix/model/error.h"
#include "runners/image/image_names.h"
#include "runners/image/image_pull.h"

#include <stdio.h>
#include <string.h>

gboolean names_image(const char *name)
{
    return strpbrk(name, ":/@") != NULL;
}

static json_t *layer_to_json(const KeptImage *layer)
{
    return json_pack("{so so sI so}", "setup", encode_text(layer->setup), "root", encode_text(layer->root),
                     "size", (json_int_t)layer->size, "used", encode_time(layer->used));
}

/* Retention may have removed an image and left its layers. Such an image has no root. */
json_t *images_to_json(const char *store)
{
    g_autoptr(GPtrArray) entries = image_store_list(store);
    g_autoptr(json_t) by_digest = json_object();
    json_t *list = json_array();
    EACH (const KeptImage, entry, entries) {
        json_t *image = json_object_get(by_digest, entry->digest);
        if (!image) {
            image = json_pack("{s[] ss sn si sn s[]}", "names", "digest", entry->digest, "root", "size", 0,
                              "used", "layers");
            json_object_set(by_digest, entry->digest, image);
            json_array_append_new(list, image);
        }
        g_auto(GStrv) names = image_names_list(entry);
        if (entry->setup)
            json_array_append_new(json_object_get(image, "layers"), layer_to_json(entry));
        else
            json_object_update_new(image, json_pack("{so so sI so}", "names", encode_strv(names), "root",
                                                    encode_text(entry->root), "size", (json_int_t)entry->size,
                                                    "used", encode_time(entry->used)));
    }
    return list;
}

static void print_entry(const json_t *entry, const char *what)
{
    g_autofree char *size = g_format_size(decode_integer(entry, "size"));
    printf("%10s %s, %s, last used %.10s\n", "", what, size, peek_text(entry, "used"));
}

void images_print(const char *store)
{
    g_autoptr(json_t) images = images_to_json(store);
    if (json_array_size(images) > 0)
        puts("\nImages:");
    const json_t *image, *layer;
    gsize i, j;
    json_array_foreach (images, i, image) {
        g_auto(GStrv) names = decode_strv(image, "names");
        g_autofree char *joined = g_strjoinv(", ", names);
        print_coloured(NULL, "%s\n", *joined ? joined : peek_text(image, "digest"));
        if (peek_text(image, "root"))
            print_entry(image, peek_text(image, "digest"));
        json_array_foreach (json_object_get(image, "layers"), j, layer) {
            g_autofree char *what = g_strdup_printf("with setup %.12s", peek_text(layer, "setup"));
            print_entry(layer, what);
        }
    }
}

gboolean images_install(const ImageSettings *settings, const char *reference, GError **error)
{
    g_autoptr(KeptImage) image = image_get(settings, reference, NULL, error);
    if (image)
        print_coloured(NULL, "%s is %s in %s\n", reference, image->digest, image->root);
    return image != NULL;
}

static gboolean is_named(const KeptImage *entry, const char *name)
{
    if (g_str_equal(name, ALL_IMAGES) || g_str_equal(name, entry->digest))
        return TRUE;
    g_autoptr(ImageReference) reference = image_reference_parse(name, NULL);
    if (!reference || !image_names_has_repository(entry, reference))
        return FALSE;
    if (reference->digest)
        return g_str_equal(reference->digest, entry->digest);
    const char *last_part = strrchr(name, '/');
    g_auto(GStrv) names = image_names_list(entry);
    return !strchr(last_part ? last_part : name, ':') ||
           g_strv_contains((const char *const *)names, reference->text);
}

gboolean images_remove(const char *store, const char *name, GError **error)
{
    g_autoptr(GPtrArray) entries = image_store_list(store);
    g_autoptr(GHashTable) digests = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (const KeptImage, entry, entries)
        if (is_named(entry, name))
            g_hash_table_add(digests, entry->digest);
    if (g_hash_table_size(digests) == 0 && !g_str_equal(name, ALL_IMAGES))
        return heddle_fail(error, HEDDLE_ERROR_NOT_FOUND,
                           "no image %s is kept; `heddle toolchain list` shows those that are", name);
    /* Layers go first, so that an image keeps its name for as long as one of them is in use. */
    for (guint i = entries->len; i-- > 0;) {
        const KeptImage *entry = entries->pdata[i];
        if (g_hash_table_contains(digests, entry->digest) && !image_store_remove(store, entry, error)) {
            g_prefix_error(error, "image %s: ", entry->digest);
            return FALSE;
        }
    }
    return TRUE;
}
