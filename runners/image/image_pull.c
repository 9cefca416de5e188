#include "runners/image/image_pull.h"

#include "matrix/model/error.h"
#include "runners/image/image_cpu.h"
#include "runners/image/image_manifest.h"
#include "runners/image/image_names.h"
#include "runners/image/image_root.h"
#include "runners/image/image_unpack.h"
#include "runners/image/registry.h"
#include "runners/system/file_tree.h"

/* `document` is the manifest or index that has this digest. */
static KeptImage *pull(const ImageSettings *settings, Registry *registry, json_t *document,
                       const char *digest, GError **error)
{
    const char *chosen = image_index_choose(document, digest, IMAGE_CPU, error);
    g_autoptr(ImageDraft) draft = chosen ? image_draft_begin(settings->folder, digest, NULL, error) : NULL;
    KeptImage *image = draft ? image_store_find(settings->folder, digest, NULL) : NULL;
    if (!draft || image)
        return image;

    g_autofree char *found = NULL;
    g_autoptr(json_t) manifest =
        chosen == digest ? json_incref(document) : registry_read_manifest(registry, chosen, &found, error);
    gint64 packed = 0;
    if (!manifest || !image_manifest_check(manifest, &packed, error) ||
        !image_check_size(packed, settings->max_size, error))
        return NULL;
    g_autoptr(json_t) config = registry_read_config(registry, chosen, error);
    g_auto(GStrv) environment = config ? image_config_read(config, IMAGE_CPU, error) : NULL;
    if (!environment || !image_check_room(settings->folder, packed, error))
        return NULL;

    g_printerr("Pulling %s\n", registry->reference->text);
    g_autofree char *layout = g_build_filename(draft->folder, "layout", NULL);
    if (!registry_download(registry, chosen, layout, packed, settings->max_size, error) ||
        !image_unpack(draft, layout, settings->max_size, error))
        return NULL;
    file_tree_remove(layout);
    if ((image = image_draft_commit(draft, environment, settings->max_size, error)))
        image_store_prune(settings->folder, settings->kept_age, settings->kept_size, NULL);
    return image;
}

static gboolean is_public(const ImageReference *reference, const char *digest)
{
    g_autofree char *found = NULL;
    g_autoptr(json_t) manifest =
        registry_read_manifest(&(Registry){.reference = reference}, digest, &found, NULL);
    return manifest != NULL;
}

/* Call it when the registry has served the image. */
static gboolean record_readers(const KeptImage *image, const Registry *registry, GError **error)
{
    const ImageReference *reference = registry->reference;
    gboolean with_login = registry->login || registry->own_login;
    if (registry->login && !image_names_add_reader(image, reference, registry->login->user, error))
        return FALSE;
    if ((!with_login ||
         (!image_names_has_repository(image, reference) && is_public(reference, image->digest))) &&
        !image_names_add_reader(image, reference, ANONYMOUS, error))
        return FALSE;
    return image_names_add_repository(image, reference, error);
}

/* The kept image, if the registry is known to serve it to this build. With `digest` NULL it goes by the tag.
 */
static KeptImage *find_kept(const ImageSettings *settings, const Registry *registry, const char *digest)
{
    const ImageReference *reference = registry->reference;
    g_autoptr(KeptImage) image = digest ? image_store_find(settings->folder, digest, NULL)
                                        : image_names_find_tag(settings->folder, reference);
    gboolean may_read =
        image &&
        (settings->access.project
             ? image_names_has_reader(image, reference, ANONYMOUS) ||
                   (registry->login && image_names_has_reader(image, reference, registry->login->user))
             : image_names_has_repository(image, reference));
    return may_read ? g_steal_pointer(&image) : NULL;
}

static KeptImage *ask_registry(const ImageSettings *settings, Registry *registry, const char *digest,
                               GError **error)
{
    g_autofree char *found = NULL;
    g_autoptr(GError) problem = NULL;
    g_autoptr(json_t) document = registry_read_manifest(registry, digest, &found, &problem);
    g_autoptr(KeptImage) image = document                ? image_store_find(settings->folder, found, NULL)
                                 : registry->unreachable ? find_kept(settings, registry, digest)
                                                         : NULL;
    if (!document) {
        if (image)
            g_printerr("%s does not answer, so %s stands for the kept %s\n", registry->reference->registry,
                       registry->reference->text, image->digest);
        else
            g_propagate_error(error, g_steal_pointer(&problem));
        return g_steal_pointer(&image);
    }
    if ((!image && !(image = pull(settings, registry, document, found, error))) ||
        !record_readers(image, registry, error) ||
        (!digest && !image_names_set_tag(settings->folder, image, registry->reference, error)))
        return NULL;
    return g_steal_pointer(&image);
}

/* A registry that asks for no login may still be on a network that a fork cannot reach. */
static KeptImage *find_for_fork(const ImageSettings *settings, const Registry *registry, const char *digest,
                                GError **error)
{
    KeptImage *image = image_names_is_open_to_fork(settings, registry->reference->repository)
                           ? find_kept(settings, registry, digest)
                           : NULL;
    /* One message for every cause, so that a fork cannot learn which images are kept. */
    if (!image)
        heddle_fail(error, HEDDLE_ERROR_FORBIDDEN,
                    "a fork's build pulls nothing, and no such image is kept for this project's forks; build "
                    "a branch "
                    "that uses it, or run `heddle toolchain install %s`. A private image also needs `forks: "
                    "true` in images.logins",
                    registry->reference->text);
    return image;
}

static KeptImage *get(const ImageSettings *settings, const ImageReference *reference, const char *digest,
                      GError **error)
{
    const ImageAccess *access = &settings->access;
    if (!image_access_allows(access, reference)) {
        heddle_fail(error, HEDDLE_ERROR_FORBIDDEN,
                    "this daemon may not use it; add %s, or all of %s, to images.allow in its config.yml",
                    reference->repository, reference->registry);
        return NULL;
    }
    Registry registry = {reference, image_access_login(access, reference), .own_login = !access->project};
    if (access->fork)
        return find_for_fork(settings, &registry, digest, error);
    g_autoptr(KeptImage) image = digest ? find_kept(settings, &registry, digest) : NULL;
    if (!image)
        image = ask_registry(settings, &registry, digest, error);
    return image && image_names_open_to_forks(settings, image, reference->repository, error)
               ? g_steal_pointer(&image)
               : NULL;
}

KeptImage *image_get(const ImageSettings *settings, const char *reference, const char *digest, GError **error)
{
    g_autoptr(ImageReference) parsed = image_reference_parse(reference, error);
    if (!parsed)
        return NULL;
    KeptImage *image = get(settings, parsed, parsed->digest ? parsed->digest : digest, error);
    if (!image)
        g_prefix_error(error, "image %s: ", reference);
    return image;
}
