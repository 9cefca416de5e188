#include "runners/toolchain/nvidia_archives.h"

#include "matrix/model/error.h"
#include "matrix/recipe/toolkit_components.h"
#include "runners/system/fs.h"
#include "runners/toolchain/download.h"
#include "runners/toolchain/lock_file.h"
#include "runners/toolchain/toolkit.h"
#include "runners/toolchain/unpack.h"

#include <string.h>

#define NVIDIA_ARCHIVES "https://developer.download.nvidia.com/compute/cuda/redist"
#define MANIFEST_MAX_BYTES (4 * 1024 * 1024)
#define ARCHIVE_MAX_BYTES (G_GINT64_CONSTANT(8) << 30)
/* A mirror need not list its files, so the newest update of a release is found by counting down. */
#define LAST_UPDATE 9

/* The archives of every toolkit. Releases divide the toolkit differently, so most archives are optional. */
static const struct {
    const char *key;
    gboolean required;
    gboolean for_each_cpu; /* headers and libraries, as opposed to programs */
} BASE[] = {
    {"cuda_nvcc", TRUE, FALSE},       {"cuda_crt", FALSE, FALSE},      {"libnvvm", FALSE, FALSE},
    {"cuda_cuobjdump", FALSE, FALSE}, {"cuda_nvdisasm", FALSE, FALSE}, {"cuda_cccl", FALSE, FALSE},
    {"cccl", FALSE, FALSE},           {"cuda_thrust", FALSE, FALSE},   {"cuda_cudart", TRUE, TRUE},
    {"cuda_culibos", FALSE, TRUE},    {"cuda_nvtx", FALSE, TRUE},      {"libnvptxcompiler", FALSE, TRUE},
    {"cuda_tileiras", FALSE, FALSE},
};

static char *url_of(const ToolchainSettings *settings, const char *file)
{
    return g_build_path("/", settings->nvidia_mirror ? settings->nvidia_mirror : NVIDIA_ARCHIVES, file, NULL);
}

static json_t *read_manifest(const char *path, const char *name, GError **error)
{
    json_error_t json_error;
    json_t *manifest = json_load_file(path, 0, &json_error);
    if (!manifest)
        heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE,
                    "%s is no manifest (%s); check toolchains.nvidia_mirror in config.yml", name,
                    json_error.text);
    return manifest;
}

static json_t *fetch_manifest(const ToolchainSettings *settings, const char *release, const char *path,
                              GError **error)
{
    for (int update = LAST_UPDATE; update >= 0; update--) {
        g_autofree char *name = g_strdup_printf("redistrib_%s.%d.json", release, update);
        g_autofree char *url = url_of(settings, name);
        g_autoptr(GError) problem = NULL;
        g_autofree char *hash = download(url, path, MANIFEST_MAX_BYTES, NULL, &problem);
        if (hash)
            return read_manifest(path, name, error);
        if (problem->code != HEDDLE_ERROR_NOT_FOUND) {
            heddle_fail(error, problem->code,
                        "%s; toolchains.nvidia_mirror in config.yml can name another server",
                        problem->message);
            return NULL;
        }
    }
    g_autofree char *url = url_of(settings, "");
    g_autofree char *shown = download_public_url(url);
    heddle_fail(error, HEDDLE_ERROR_NOT_FOUND, "%s has no manifest of CUDA %s; check the version", shown,
                release);
    return NULL;
}

/* The archives chosen from one manifest. */
typedef struct {
    const json_t *manifest;
    const char *release;
    json_t *files;
    json_t *licences; /* as a set */
} ArchiveSelection;

static gboolean choose_for(const ArchiveSelection *selection, const char *key, const Platform *platform,
                           gboolean required, GError **error)
{
    const json_t *component = json_object_get(selection->manifest, key);
    const json_t *archive = json_object_get(component, platform->nvidia);
    g_autofree char *variant =
        g_strdup_printf("cuda%.*s", (int)strcspn(selection->release, "."), selection->release);
    if (json_object_get(archive, variant))
        archive = json_object_get(archive, variant);

    const char *file = peek_text(archive, "relative_path");
    if (!file)
        return !required ||
               heddle_fail(error, HEDDLE_ERROR_NOT_FOUND, "NVIDIA's manifest of CUDA %s has no %s for %s",
                           selection->release, key, platform->nvidia);
    json_object_set_new(selection->files, file, encode_text(peek_text(archive, "sha256")));
    if (peek_text(component, "license"))
        json_object_set_new(selection->licences, peek_text(component, "license"), json_true());
    return TRUE;
}

static gboolean choose(const ArchiveSelection *selection, const char *key, const Platform *also,
                       gboolean required, GError **error)
{
    return choose_for(selection, key, platform_native(), required, error) &&
           choose_for(selection, key, also, required, error);
}

static gboolean choose_component(const ArchiveSelection *selection, const Component *component,
                                 const Platform *also, GError **error)
{
    const char *const *keys = component->archives;
    gboolean older = component->older_archive && !json_object_get(selection->manifest, keys[0]);
    if (!choose(selection, older ? component->older_archive : keys[0], also, TRUE, error))
        return FALSE;
    for (gsize i = 1; keys[i]; i++)
        choose(selection, keys[i], also, FALSE, NULL);
    return TRUE;
}

static gboolean choose_all(const ArchiveSelection *selection, const ToolchainRequest *request, GError **error)
{
    for (gsize i = 0; i < G_N_ELEMENTS(BASE); i++)
        if (!choose(selection, BASE[i].key, BASE[i].for_each_cpu ? request->platform : platform_native(),
                    BASE[i].required, error))
            return FALSE;
    for (char **part = request->parts; *part; part++)
        if (!choose_component(selection, component_find(*part), request->platform, error))
            return FALSE;
    /* The file names come from a server, so check them by the same rules as names from a repository. */
    g_autoptr(json_t) pin = json_pack("{ss ss sO}", "source", SOURCE_NVIDIA, "version", selection->release,
                                      "files", selection->files);
    g_autofree char *problem = pin_problem(request->key, pin);
    return !problem || heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "the manifest of CUDA %s is damaged: %s",
                                   selection->release, problem);
}

json_t *nvidia_archives_choose(const json_t *manifest, const ToolchainRequest *request, json_t *licences,
                               GError **error)
{
    g_autoptr(json_t) files = json_object();
    ArchiveSelection selection = {manifest, request->name + strlen("cuda-"), files, licences};
    return choose_all(&selection, request, error) ? g_steal_pointer(&files) : NULL;
}

static gboolean add_archive(const ToolchainSettings *settings, const char *file, const char *hash,
                            const char *root, GError **error)
{
    g_autofree char *url = url_of(settings, file);
    g_autofree char *path = g_strconcat(root, ".download", NULL);
    g_autofree char *label = g_strndup(file, strcspn(file, "/"));
    g_autofree char *actual = download(url, path, ARCHIVE_MAX_BYTES, label, error);
    if (!actual)
        return FALSE;
    if (!g_str_equal(actual, hash))
        return heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE,
                           "%s has the sha256 %s, not %s; try again, and distrust the mirror if it stays so",
                           file, actual, hash);

    gboolean cross = strstr(file, platform_other()->nvidia) != NULL;
    g_autofree char *folder =
        g_build_filename(root, cross ? "targets" : NULL, platform_other()->targets[0], NULL);
    if (fs_make_folder(folder, error) && unpack(path, folder, error))
        return TRUE;
    g_prefix_error(error, "cannot unpack %s: ", file);
    return FALSE;
}

/* Unpacks in order of name, so that a manifest and a lock give the same tree where archives overlap. */
static gboolean add_archives(const ToolchainSettings *settings, json_t *files, const char *root,
                             GError **error)
{
    g_autofree char *text = json_dumps(files, JSON_SORT_KEYS);
    g_autoptr(json_t) sorted = json_loads(text, 0, NULL);
    const char *file;
    json_t *hash;
    json_object_foreach (sorted, file, hash)
        if (!add_archive(settings, file, json_string_value(hash), root, error))
            return FALSE;
    return toolkit_link_targets(root, error);
}

static void announce(const ToolchainSettings *settings, const ToolchainRequest *request, json_t *licences)
{
    g_autofree char *url = url_of(settings, "");
    g_autofree char *shown = download_public_url(url);
    g_printerr("Installing %s from %s\n" TOOLKIT_LICENCE, request->key, shown);
    const char *licence;
    json_t *ignored;
    json_object_foreach (licences, licence, ignored) {
        g_autofree char *printable = g_strescape(licence, NULL);
        g_printerr("  the manifest names the licence \"%s\"\n", printable);
    }
}

json_t *nvidia_archives_install(const ToolchainSettings *settings, const ToolchainRequest *request,
                                const char *root, GError **error)
{
    const char *release = request->name + strlen("cuda-");
    g_autofree char *path = g_strconcat(root, ".manifest", NULL);
    g_autoptr(json_t) manifest = fetch_manifest(settings, release, path, error);
    g_autoptr(json_t) licences = json_object();
    g_autoptr(json_t) files = manifest ? nvidia_archives_choose(manifest, request, licences, error) : NULL;
    if (!files)
        return NULL;
    announce(settings, request, licences);
    return add_archives(settings, files, root, error) ? g_steal_pointer(&files) : NULL;
}

gboolean nvidia_archives_install_files(const ToolchainSettings *settings, const ToolchainRequest *request,
                                       json_t *files, const char *root, GError **error)
{
    announce(settings, request, NULL);
    return add_archives(settings, files, root, error);
}
