#include "runners/image/setup_layer.h"

#include "matrix/model/error.h"
#include "runners/image/image_names.h"
#include "runners/image/image_root.h"
#include "runners/image/setup_worker.h"
#include "runners/system/file_tree.h"

#define PACKAGES_FILE "packages.json"

static KeptImage *make_layer(const ImageSettings *settings, const KeptImage *image, const char *script,
                             const char *hash, gboolean echo, SetupFailure **failure, GError **error)
{
    g_autoptr(ImageDraft) draft = image_draft_begin(settings->folder, image->digest, hash, error);
    KeptImage *layer = draft ? image_store_find(settings->folder, image->digest, hash) : NULL;
    if (!draft || layer)
        return layer;
    if (!image_check_room(settings->folder, image->size, error))
        return NULL;
    g_printerr("Running image.setup on %s\n", image->digest);
    if (!file_tree_copy(image->root, draft->root, error))
        return NULL;
    g_autoptr(json_t) packages =
        setup_worker_run(draft, image->environment, script, &settings->setup_limits, echo, failure, error);
    if (*failure && !echo)
        g_printerr("image.setup failed, so no cell in that image can pass\n");
    g_autofree char *path = g_build_filename(draft->folder, PACKAGES_FILE, NULL);
    g_autofree char *text = packages ? encode_document(packages) : NULL;
    if (text && g_file_set_contents(path, text, -1, error) &&
        (layer = image_draft_commit(draft, image->environment, settings->max_size, error)))
        image_store_prune(settings->folder, settings->kept_age, settings->kept_size, NULL);
    return layer;
}

KeptImage *setup_layer_get(const ImageSettings *settings, const KeptImage *image, const char *script,
                           gboolean for_command, SetupFailure **failure, GError **error)
{
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, script, -1);
    g_autoptr(KeptImage) layer = image_store_find(settings->folder, image->digest, hash);
    g_autofree char *subject = g_strjoin(" ", image->digest, hash, NULL);
    /* The script ran with the machine's network, so its layer may hold what a fork could not download. */
    if (settings->access.fork) {
        if (layer && image_names_is_open_to_fork(settings, subject))
            return g_steal_pointer(&layer);
        heddle_fail(error, HEDDLE_ERROR_FORBIDDEN,
                    "a fork's build runs no new script; build this one on a branch of the project first, or "
                    "move the commands to `fetch`");
        return NULL;
    }
    if ((!layer && !(layer = make_layer(settings, image, script, hash, for_command, failure, error))) ||
        !image_names_open_to_forks(settings, layer, subject, error))
        return NULL;
    return g_steal_pointer(&layer);
}

json_t *setup_layer_packages(const KeptImage *layer)
{
    g_autofree char *path = g_build_filename(layer->folder, PACKAGES_FILE, NULL);
    return json_load_file(path, 0, NULL);
}
