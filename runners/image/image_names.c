#include "runners/image/image_names.h"

#include "matrix/model/text.h"
#include "runners/image/image_cpu.h"
#include "runners/system/fs.h"

#include <string.h>
#include <unistd.h>

/* Each fact is a file, ENTRY/names/KIND-HASH, which holds the fact's text. So no writer needs a lock. */
#define READER "reader"
#define REPOSITORY "repository"
#define TAG "tag"
#define PROJECT "project"

static char *fact_file(const char *kind, const char *text)
{
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    return g_strconcat("names/", kind, "-", hash, NULL);
}

static gboolean has_fact(const KeptImage *image, const char *kind, const char *text)
{
    g_autofree char *file = fact_file(kind, text);
    return fs_exists(image->folder, file);
}

static gboolean add_fact(const KeptImage *image, const char *kind, const char *text, GError **error)
{
    g_autofree char *file = fact_file(kind, text), *path = g_build_filename(image->folder, file, NULL);
    g_autofree char *folder = g_path_get_dirname(path);
    return has_fact(image, kind, text) ||
           (fs_make_folder(folder, error) && g_file_set_contents(path, text, -1, error));
}

static GStrv list_facts(const KeptImage *image, const char *kind)
{
    /* A file that is still being written has a suffix. */
    g_autofree char *pattern = g_strconcat("names/", kind, "-*", NULL);
    g_auto(GStrv) paths = fs_glob(image->folder, pattern);
    g_autoptr(GStrvBuilder) found = g_strv_builder_new();
    for (GStrv path = paths; *path; path++) {
        g_autofree char *text = NULL;
        if (!strchr(strrchr(*path, '/'), '.') && g_file_get_contents(*path, &text, NULL, NULL))
            g_strv_builder_add(found, text);
    }
    GStrv facts = g_strv_builder_end(found);
    text_sort(facts, g_strv_length(facts));
    return facts;
}

gboolean image_names_add_reader(const KeptImage *image, const ImageReference *reference, const char *user,
                                GError **error)
{
    g_autofree char *text = g_strjoin(" ", reference->repository, user, NULL);
    return add_fact(image, READER, text, error);
}

gboolean image_names_has_reader(const KeptImage *image, const ImageReference *reference, const char *user)
{
    g_autofree char *text = g_strjoin(" ", reference->repository, user, NULL);
    return has_fact(image, READER, text);
}

gboolean image_names_add_repository(const KeptImage *image, const ImageReference *reference, GError **error)
{
    return add_fact(image, REPOSITORY, reference->repository, error);
}

gboolean image_names_has_repository(const KeptImage *image, const ImageReference *reference)
{
    return has_fact(image, REPOSITORY, reference->repository);
}

/* The fact's file in each entry that has it. */
static GStrv find_fact(const char *store, const char *kind, const char *text)
{
    g_autofree char *file = fact_file(kind, text);
    g_autofree char *pattern = g_strconcat(IMAGE_CPU "-*/", file, NULL);
    return fs_glob(store, pattern);
}

gboolean image_names_open_to_forks(const ImageSettings *settings, const KeptImage *image, const char *subject,
                                   GError **error)
{
    const char *project = settings->for_every_project ? EVERY_PROJECT : settings->access.project;
    g_autofree char *text = g_strjoin(" ", subject, project, NULL);
    return !project || add_fact(image, PROJECT, text, error);
}

/* Any entry counts, because another project's build may have moved a tag to a newer one. */
static gboolean is_open_to(const char *store, const char *subject, const char *project)
{
    g_autofree char *text = g_strjoin(" ", subject, project, NULL);
    g_auto(GStrv) paths = find_fact(store, PROJECT, text);
    return *paths != NULL;
}

gboolean image_names_is_open_to_fork(const ImageSettings *settings, const char *subject)
{
    return is_open_to(settings->folder, subject, settings->access.project) ||
           is_open_to(settings->folder, subject, EVERY_PROJECT);
}

gboolean image_names_set_tag(const char *store, const KeptImage *image, const ImageReference *reference,
                             GError **error)
{
    if (!add_fact(image, TAG, reference->text, error))
        return FALSE;
    g_auto(GStrv) paths = find_fact(store, TAG, reference->text);
    for (GStrv path = paths; *path; path++)
        if (!fs_contains(image->folder, *path))
            unlink(*path);
    return TRUE;
}

KeptImage *image_names_find_tag(const char *store, const ImageReference *reference)
{
    g_auto(GStrv) paths = find_fact(store, TAG, reference->text);
    if (!*paths)
        return NULL;
    g_autofree char *names = g_path_get_dirname(*paths), *entry = g_path_get_dirname(names);
    g_autofree char *digest = g_strconcat(DIGEST_PREFIX, strrchr(entry, '-') + 1, NULL);
    return image_store_find(store, digest, NULL);
}

static gboolean has_tag_of(char *const *tags, const char *repository)
{
    for (; *tags; tags++)
        if (g_str_has_prefix(*tags, repository) && (*tags)[strlen(repository)] == ':')
            return TRUE;
    return FALSE;
}

GStrv image_names_list(const KeptImage *image)
{
    g_auto(GStrv) tags = list_facts(image, TAG), repositories = list_facts(image, REPOSITORY);
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    g_strv_builder_addv(names, (const char **)tags);
    for (GStrv repository = repositories; *repository; repository++)
        if (!has_tag_of(tags, *repository))
            g_strv_builder_add(names, *repository);
    return g_strv_builder_end(names);
}
