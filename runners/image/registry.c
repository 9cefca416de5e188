#include "runners/image/registry.h"

#include "matrix/model/error.h"
#include "runners/image/image_root.h"
#include "runners/image/image_tool.h"
#include "runners/system/fs.h"
#include "runners/system/progress_bar.h"

#include <string.h>
#include <sys/stat.h>

/* The silence may also be skopeo's sync of a large layer. */
#define LONGEST_SILENCE (5 * G_TIME_SPAN_MINUTE)

/* A password is given to skopeo in a file that has no name, so it is in no command line or environment. */
static char *make_auth_file(const Registry *registry, GError **error)
{
    g_autofree char *password = NULL;
    if (!g_file_get_contents(registry->login->password_file, &password, NULL, error)) {
        g_prefix_error(error, "the password_file in images.logins cannot be read: ");
        return NULL;
    }
    password[strcspn(password, "\r\n")] = '\0';
    g_autofree char *pair = g_strjoin(":", registry->login->user, password, NULL);
    g_autofree char *encoded = g_base64_encode((const guchar *)pair, strlen(pair));
    g_autoptr(json_t) file = json_pack("{s{s{ss}}}", "auths", registry->reference->registry, "auth", encoded);
    return encode_document(file);
}

static void explain_refusal(const Registry *registry, const char *said, GError **error)
{
    const char *host = registry->reference->registry;
    if (registry->login)
        heddle_fail(error, HEDDLE_ERROR_FORBIDDEN,
                    "%s refused the login of %s (%s); check its password_file in images.logins, and that "
                    "this user may read the repository",
                    host, registry->login->user, said);
    else
        heddle_fail(
            error, HEDDLE_ERROR_FORBIDDEN,
            "%s refused access (%s), so the image is private or does not exist; check its name, or %s%s%s",
            host, said,
            registry->own_login ? "log in with `skopeo login " : "give this project a login in images.logins",
            registry->own_login ? host : "", registry->own_login ? "`" : "");
}

static void explain(const Registry *registry, const char *digest, ToolFailure failure, const GError *problem,
                    GError **error)
{
    const char *host = registry->reference->registry, *said = problem->message;
    if (failure == TOOL_UNKNOWN_IMAGE && !digest)
        heddle_fail(error, HEDDLE_ERROR_RECIPE, "%s has no such repository or tag; check the name", host);
    else if (failure == TOOL_UNKNOWN_IMAGE)
        heddle_fail(error, HEDDLE_ERROR_RECIPE, "%s has no digest %s in that repository; %s", host, digest,
                    registry->reference->digest
                        ? "check the digest"
                        : "if the image was deleted, pin today's with `heddle toolchain lock --update`");
    else if (failure == TOOL_REFUSED)
        explain_refusal(registry, said, error);
    else if (failure == TOOL_WRONG_DIGEST)
        heddle_fail(
            error, HEDDLE_ERROR_UNAVAILABLE,
            "%s sent data that does not match its digest (%s); the registry's copy is damaged, so push "
            "the image again",
            host, said);
    else if (failure == TOOL_UNREACHABLE)
        heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE,
                    "%s does not answer (%s); check the network and any proxy, or try again later", host,
                    said);
    else if (failure == TOOL_DISK_FULL)
        heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, DISK_FULL_FORMAT, said);
    else
        heddle_fail(error, heddle_error_code(problem), "skopeo could not get it: %s", said);
}

/* `command` ends with the options of inspect or copy. Those of copy for its source have a `prefix`. */
static GBytes *run_skopeo(Registry *registry, const char *const *command, const char *prefix,
                          const char *digest, const char *destination, ImageTool *tool, GError **error)
{
    const ImageReference *reference = registry->reference;
    g_autofree char *auth_file = NULL;
    const char *missing = image_tools_find_missing();
    if (missing)
        heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE,
                    "%s is not on PATH; install the packages skopeo and umoci", missing);
    if (missing || (registry->login && !(auth_file = make_auth_file(registry, error))))
        return NULL;
    g_autofree char *plain_http = g_strconcat(prefix, "tls-verify=false", NULL);
    g_autofree char *login =
        g_strconcat(prefix, auth_file ? "authfile=" TOOL_PRIVATE_FILE : "no-creds", NULL);
    g_autofree char *source = g_strconcat("docker://", reference->repository, digest ? "@" : ":",
                                          digest ? digest : reference->tag, NULL);
    g_autoptr(GStrvBuilder) line = g_strv_builder_new();
    g_strv_builder_add(line, "skopeo");
    g_strv_builder_addv(line, (const char **)command);
    if (reference->loopback)
        g_strv_builder_add(line, plain_http);
    if (auth_file || !registry->own_login)
        g_strv_builder_add(line, login);
    g_strv_builder_add_many(line, source, destination, NULL);
    g_auto(GStrv) arguments = g_strv_builder_end(line);

    tool->arguments = (const char *const *)arguments;
    tool->private_text = auth_file;
    g_autoptr(GError) problem = NULL;
    GBytes *output = image_tool_run(tool, &problem);
    registry->unreachable = !output && tool->failure == TOOL_UNREACHABLE;
    if (!output)
        explain(registry, digest, tool->failure, problem, error);
    return output;
}

#define INSPECT "--command-timeout=60s", "inspect", "--raw"

static json_t *parse(GBytes *text, const char *what, GError **error)
{
    json_t *json =
        json_loadb(g_bytes_get_data(text, NULL), g_bytes_get_size(text), JSON_REJECT_DUPLICATES, NULL);
    if (!json)
        heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "its %s is not valid JSON; push the image again", what);
    return json;
}

json_t *registry_read_manifest(Registry *registry, const char *digest, char **found, GError **error)
{
    g_autoptr(GBytes) text =
        run_skopeo(registry, (const char *[]){INSPECT, NULL}, "--", digest, NULL, &(ImageTool){0}, error);
    if (!text)
        return NULL;
    g_autofree char *hash = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, text);
    *found = g_strconcat(DIGEST_PREFIX, hash, NULL);
    if (!digest || g_str_equal(digest, *found))
        return parse(text, "manifest", error);
    g_autoptr(GError) problem =
        g_error_new(HEDDLE_ERROR, HEDDLE_ERROR_UNAVAILABLE, "asked for %s, got %s", digest, *found);
    explain(registry, digest, TOOL_WRONG_DIGEST, problem, error);
    return NULL;
}

json_t *registry_read_config(Registry *registry, const char *digest, GError **error)
{
    g_autoptr(GBytes) text = run_skopeo(registry, (const char *[]){INSPECT, "--config", NULL}, "--", digest,
                                        NULL, &(ImageTool){0}, error);
    return text ? parse(text, "configuration", error) : NULL;
}

typedef struct {
    const char *layout;
    gint64 size, max_bytes;
    gint64 bytes, last_change;
    ProgressBar bar;
} Download;

/* skopeo writes each layer at the top of the layout, and then moves it among the blobs. */
static gboolean watch_download(G_GNUC_UNUSED GPid child, gpointer context, GError **error)
{
    Download *download = context;
    g_auto(GStrv) paths = fs_glob(download->layout, "{*,blobs/*/*}");
    gint64 bytes = 0, now = g_get_monotonic_time();
    struct stat status;
    for (GStrv path = paths; *path; path++)
        bytes += lstat(*path, &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : 0;
    if (bytes != download->bytes)
        download->last_change = now;
    download->bytes = bytes;
    progress_bar_draw(&download->bar, bytes, download->size);
    if (now - download->last_change > LONGEST_SILENCE)
        return heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "the registry sent nothing for five minutes");
    return image_check_size(bytes, download->max_bytes, error);
}

gboolean registry_download(Registry *registry, const char *digest, const char *layout, gint64 size,
                           gint64 max_bytes, GError **error)
{
    /* skopeo ends a layout's path at its first colon. */
    if (strchr(layout, ':'))
        return heddle_fail(
            error, HEDDLE_ERROR_UNAVAILABLE,
            "images cannot be kept under a path with a colon; set images.folder in config.yml");
    Download download = {layout, size, max_bytes, 0, g_get_monotonic_time(), {.label = "download"}};
    g_autofree char *destination = g_strconcat("oci:", layout, ":" LAYOUT_TAG, NULL);
    /* umoci reads no zstd. */
    const char *command[] = {"copy", "--quiet", "--remove-signatures", "--dest-compress-format=gzip", NULL};
    g_autoptr(GBytes) output = run_skopeo(registry, command, "--src-", digest, destination,
                                          &(ImageTool){.watch = watch_download, .context = &download}, error);
    if (output)
        progress_bar_draw(&download.bar, size, size);
    progress_bar_end(&download.bar, size, output != NULL);
    return output != NULL;
}
