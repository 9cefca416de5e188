#include "matrix/model/image_reference.h"

#include "matrix/model/error.h"

#include <string.h>

#define MAX_BYTES 512
#define DEFAULT_REGISTRY "docker.io"

/* Docker's rule: the first part is a registry only if it has a dot or a port, or is localhost. */
#define LABEL "[a-zA-Z0-9][a-zA-Z0-9-]*+"
#define PORT ":[0-9]{1,5}"
#define REGISTRY \
    "((?:localhost|" LABEL "(?:\\." LABEL ")++|\\[[0-9a-fA-F:]++\\])(?:" PORT ")?|" LABEL PORT ")"
#define PART "[a-z0-9]++(?:(?:\\.|__?|-++)[a-z0-9]++)*+"
#define PATH "(" PART "(?:/" PART ")*+)"
#define DIGEST DIGEST_PREFIX "[0-9a-f]{64}"
#define OCTET "(?:25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])"

/* NULL unless the pattern matches all of the text. */
static GMatchInfo *match(const char *pattern, const char *text)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_ANCHORED, 0, NULL);
    g_autoptr(GMatchInfo) found = NULL;
    return strlen(text) <= MAX_BYTES && g_str_is_ascii(text) && g_regex_match(regex, text, 0, &found)
               ? g_steal_pointer(&found)
               : NULL;
}

static char *fetch_group(const GMatchInfo *found, int number)
{
    g_autofree char *text = g_match_info_fetch(found, number);
    return text && *text ? g_steal_pointer(&text) : NULL;
}

static char *fetch_registry(const GMatchInfo *found)
{
    g_autofree char *written = fetch_group(found, 1);
    return !written || g_ascii_strcasecmp(written, "index." DEFAULT_REGISTRY) == 0
               ? g_strdup(DEFAULT_REGISTRY)
               : g_ascii_strdown(written, -1);
}

static gboolean is_loopback(const char *registry)
{
    g_autoptr(GMatchInfo) found =
        match("(?:localhost|127(?:\\." OCTET "){3}|\\[::1\\])(?:" PORT ")?\\z", registry);
    return found != NULL;
}

ImageReference *image_reference_parse(const char *text, GError **error)
{
    g_autoptr(GMatchInfo) found =
        match("(?:" REGISTRY "/)?" PATH "(?::(\\w[\\w.-]{0,127}))?(?:@(" DIGEST "))?\\z", text);
    if (!found) {
        heddle_fail(
            error, HEDDLE_ERROR_RECIPE,
            "expected an image, like ubuntu:22.04 or registry.example.com/team/base:1.2, not \"%.300s\"",
            text);
        return NULL;
    }
    ImageReference *reference = g_new(ImageReference, 1);
    *reference = (ImageReference){
        .registry = fetch_registry(found), .tag = fetch_group(found, 3), .digest = fetch_group(found, 4)};
    if (!reference->tag && !reference->digest)
        reference->tag = g_strdup("latest");
    g_autofree char *path = fetch_group(found, 2);
    gboolean official = g_str_equal(reference->registry, DEFAULT_REGISTRY) && !strchr(path, '/');
    reference->repository = g_strconcat(reference->registry, official ? "/library/" : "/", path, NULL);
    reference->text =
        g_strconcat(reference->repository, reference->tag ? ":" : "", reference->tag ? reference->tag : "",
                    reference->digest ? "@" : NULL, reference->digest, NULL);
    reference->loopback = is_loopback(reference->registry);
    return reference;
}

void image_reference_free(ImageReference *reference)
{
    if (!reference)
        return;
    g_free(reference->text);
    g_free(reference->repository);
    g_free(reference->registry);
    g_free(reference->tag);
    g_free(reference->digest);
    g_free(reference);
}

gboolean image_digest_is_valid(const char *digest)
{
    g_autoptr(GMatchInfo) found = digest ? match(DIGEST "\\z", digest) : NULL;
    return found != NULL;
}

char *image_scope_parse(const char *text)
{
    g_autoptr(GMatchInfo) found = match(REGISTRY "(?:/" PATH ")?/?\\z", text);
    if (!found)
        return NULL;
    g_autofree char *registry = fetch_registry(found), *path = fetch_group(found, 2);
    return g_strjoin("/", registry, path, NULL);
}

gboolean image_scope_contains(const char *scope, const ImageReference *reference)
{
    if (!g_str_has_prefix(reference->repository, scope))
        return FALSE;
    char next = reference->repository[strlen(scope)];
    return next == '/' || next == '\0';
}
