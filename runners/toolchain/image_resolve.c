#include "runners/toolchain/image_resolve.h"

#include "matrix/model/error.h"
#include "runners/image/image_names.h"
#include "runners/image/image_pull.h"
#include "runners/image/setup_layer.h"
#include "runners/toolchain/lock_file.h"
#include "runners/toolchain/platform.h"

/* An Image is plain data that outlives its use here, so the process holds the files until it ends. By then
 * the scheduler holds them for the build. */
static void hold_until_exit(KeptImage *image)
{
    static GSList *held;
    held = g_slist_prepend(held, image);
}

static KeptImage *get_by_lock(const ImageQuery *query, const ImageReference *reference, const char *written,
                              GError **error)
{
    const ToolchainSettings *settings = query->settings;
    g_autofree char *key = image_pin_key(written);
    const char *digest = peek_text(json_object_get(lock_file_pins(query->lock), key), "digest");
    if (query->lock && query->lock_binds && !digest && !reference->digest) {
        heddle_fail(error, HEDDLE_ERROR_NOT_FOUND,
                    "%s does not pin the image %s on %s machines; run `heddle toolchain lock%s`",
                    recipe_file_lock(settings->recipe_file), written, platform_native()->cpu,
                    recipe_file_option(settings->recipe_file));
        return NULL;
    }
    return image_get(&settings->images, written, digest, error);
}

/* Replaces the image with its layer. If the script fails in a build, the image stays. */
static gboolean apply_setup(const ImageQuery *query, Image *image, KeptImage **kept, GError **error)
{
    KeptImage *layer = setup_layer_get(&query->settings->images, *kept, image->setup, query->for_command,
                                       &image->setup_failure, error);
    if (layer) {
        kept_image_free(*kept);
        *kept = layer;
        json_object_set_new(image->pin, "packages", setup_layer_packages(layer));
        return TRUE;
    }
    const SetupFailure *failure = image->setup_failure;
    if (failure && !query->for_command)
        return TRUE;
    if (failure && failure->reason == EXIT_REASON_EXITED)
        heddle_fail(error, HEDDLE_ERROR_RECIPE, "it exited with status %d; its output is above",
                    failure->status);
    else if (failure)
        heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE,
                    "it could not start, or passed a limit; `heddle run` says which");
    g_prefix_error(error, "the setup of image %s: ", image->reference);
    return FALSE;
}

static gboolean resolve(const ImageQuery *query, Image *image, GError **error)
{
    g_autoptr(ImageReference) reference = image_reference_parse(image->reference, error);
    g_autoptr(KeptImage) kept = reference ? get_by_lock(query, reference, image->reference, error) : NULL;
    if (!kept)
        return FALSE;
    image->pin = json_pack("{ss ss}", "source", SOURCE_REGISTRY, "digest", kept->digest);
    image->needs_login = !image_names_has_reader(kept, reference, ANONYMOUS);
    if (image->setup && !apply_setup(query, image, &kept, error))
        return FALSE;
    image->root = g_strdup(kept->root);
    image->environment = g_strdupv(kept->environment);
    hold_until_exit(g_steal_pointer(&kept));
    return TRUE;
}

void image_resolve(const ImageQuery *query, Image *image)
{
    g_autoptr(GError) error = NULL;
    if (!resolve(query, image, &error))
        image->problem = g_strdup(error->message);
}
