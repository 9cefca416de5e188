#include "runners/image/image_manifest.h"

#include "matrix/model/error.h"
#include "matrix/model/image_reference.h"

#include <string.h>

#define MAX_LAYERS 256
#define MAX_LAYER_BYTES (G_GINT64_CONSTANT(1) << 50)
#define MAX_NAMED_PLATFORMS 16
#define MAX_ENVIRONMENT_BYTES (64 << 10)

static gboolean is_for(const json_t *platform, const char *cpu)
{
    return g_strcmp0(peek_text(platform, "os"), "linux") == 0 &&
           g_strcmp0(peek_text(platform, "architecture"), cpu) == 0;
}

static void add_platform(GPtrArray *names, const json_t *platform)
{
    const char *system = peek_text(platform, "os"), *cpu = peek_text(platform, "architecture");
    /* An index lists its attestations with the platform unknown/unknown. */
    if (!system || !cpu || g_str_equal(cpu, "unknown") || names->len >= MAX_NAMED_PLATFORMS)
        return;
    g_autofree char *name = g_strdup_printf("%.20s/%.20s", system, cpu);
    g_strcanon(name, G_CSET_a_2_z G_CSET_DIGITS "/", '?');
    if (!g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
        g_ptr_array_add(names, g_steal_pointer(&name));
}

static void fail_for_platforms(GPtrArray *names, const char *cpu, GError **error)
{
    g_ptr_array_add(names, NULL);
    g_autofree char *joined = g_strjoinv(", ", (char **)names->pdata);
    heddle_fail(error, HEDDLE_ERROR_RECIPE,
                "it is for %s, and this machine needs linux/%s; use an image that was built for this CPU",
                *joined ? joined : "no known CPU", cpu);
}

const char *image_index_choose(const json_t *document, const char *digest, const char *cpu, GError **error)
{
    const json_t *manifests = json_object_get(document, "manifests"), *entry;
    if (!manifests)
        return digest;
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    const char *chosen = NULL;
    gsize i;
    json_array_foreach (manifests, i, entry) {
        const json_t *platform = json_object_get(entry, "platform");
        add_platform(names, platform);
        if (!is_for(platform, cpu) || !image_digest_is_valid(peek_text(entry, "digest")))
            continue;
        /* A variant, such as amd64's v3, needs instructions that some machines lack. */
        if (!peek_text(platform, "variant"))
            return peek_text(entry, "digest");
        chosen = chosen ? chosen : peek_text(entry, "digest");
    }
    if (!chosen)
        fail_for_platforms(names, cpu, error);
    return chosen;
}

gboolean image_manifest_check(const json_t *manifest, gint64 *bytes, GError **error)
{
    const json_t *layers = json_object_get(manifest, "layers"), *layer;
    if (decode_integer(manifest, "schemaVersion") != 2 || json_array_size(layers) == 0)
        return heddle_fail(error, HEDDLE_ERROR_RECIPE,
                           "it is not an OCI or Docker version 2 image with layers; use one that is");
    if (json_array_size(layers) > MAX_LAYERS)
        return heddle_fail(error, HEDDLE_ERROR_TOO_LARGE, "it has more than %d layers; build it with fewer",
                           MAX_LAYERS);
    *bytes = 0;
    gsize i;
    json_array_foreach (layers, i, layer) {
        /* Those addresses would get around images.allow. */
        if (json_array_size(json_object_get(layer, "urls")) > 0)
            return heddle_fail(error, HEDDLE_ERROR_RECIPE,
                               "a layer is kept outside the registry; push the image with all its layers");
        *bytes += CLAMP(decode_integer(layer, "size"), 0, MAX_LAYER_BYTES);
    }
    return TRUE;
}

GStrv image_config_read(const json_t *config, const char *cpu, GError **error)
{
    if (!is_for(config, cpu)) {
        g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
        add_platform(names, config);
        fail_for_platforms(names, cpu, error);
        return NULL;
    }
    g_auto(GStrv) given = decode_strv(json_object_get(config, "config"), "Env");
    g_autoptr(GStrvBuilder) variables = g_strv_builder_new();
    gsize bytes = 0;
    for (GStrv variable = given; *variable; variable++) {
        bytes += strlen(*variable) + 1;
        if (**variable != '=' && strchr(*variable, '='))
            g_strv_builder_add(variables, *variable);
    }
    if (bytes <= MAX_ENVIRONMENT_BYTES)
        return g_strv_builder_end(variables);
    heddle_fail(error, HEDDLE_ERROR_TOO_LARGE, "its variables take more than 64 KiB; build it with fewer");
    return NULL;
}
