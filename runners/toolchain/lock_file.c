#include "runners/toolchain/lock_file.h"

#include "matrix/model/error.h"
#include "matrix/model/image_reference.h"
#include "matrix/recipe/recipe_file.h"
#include "runners/toolchain/toolchain_request.h"
#include "runners/toolchain/toolchains.h"

#include <string.h>

#define NEWEST_FORMAT 2
#define MAX_REASON_BYTES 16384
#define IMAGE_KEY_PREFIX "image/"

#define KEY_PATTERN "^(cuda-[0-9]+\\.[0-9]+|(gcc|clang)-[0-9]+/(x86_64|aarch64)|" PACKAGES_KEY "(/.+)?)\\z"
#define SHA256_PATTERN "^[0-9a-f]{64}\\z"
#define NAME "[A-Za-z0-9_][A-Za-z0-9_.+!-]*"

/* A file's name is relative to the top of its source, and cannot lead out of the source. */
static const struct {
    const char *source;
    const char *file_pattern;
} SOURCES[] = {
    {SOURCE_CONDA, "^(noarch|linux-64|linux-aarch64)/" NAME "\\.(conda|tar\\.bz2)\\z"},
    {SOURCE_NVIDIA, "^(" NAME "/)+" NAME "\\z"},
};

static gboolean matches(const char *pattern, const char *text)
{
    return text && g_regex_match_simple(pattern, text, G_REGEX_RAW, 0);
}

gboolean pin_is_from(const json_t *pin, const char *source)
{
    return g_strcmp0(peek_text(pin, "source"), source) == 0;
}

const char *pin_unsupported(const json_t *pin)
{
    return peek_text(pin, "cuda") ? peek_text(pin, "unsupported") : NULL;
}

char *package_pin_key(const json_t *pin)
{
    g_auto(GStrv) specs = decode_strv(pin, "specs");
    g_autofree char *built_for = package_files_cuda(json_object_get(pin, "files"));
    return package_set_key(specs, peek_text(pin, "cuda") ? peek_text(pin, "cuda") : built_for);
}

char *image_pin_key(const char *reference)
{
    g_autoptr(ImageReference) parsed = image_reference_parse(reference, NULL);
    return g_strconcat(IMAGE_KEY_PREFIX, parsed ? parsed->text : reference, NULL);
}

static char *problem_in_image(const char *key, const json_t *pin)
{
    g_autoptr(ImageReference) reference = image_reference_parse(key + strlen(IMAGE_KEY_PREFIX), NULL);
    if (!reference)
        return g_strdup("it names no image");
    if (!pin_is_from(pin, SOURCE_REGISTRY))
        return g_strdup("its source is not " SOURCE_REGISTRY);
    return image_digest_is_valid(peek_text(pin, "digest")) ? NULL : g_strdup("it has no valid digest");
}

static char *problem_in_files(json_t *files, const char *file_pattern)
{
    if (json_object_size(files) == 0)
        return g_strdup("it lists no files");
    const char *file;
    json_t *hash;
    json_object_foreach (files, file, hash) {
        if (!matches(file_pattern, file))
            return g_strdup_printf("\"%.200s\" is not a file of its source", file);
        if (!matches(SHA256_PATTERN, json_string_value(hash)))
            return g_strdup_printf("%s has no valid sha256", file);
    }
    return NULL;
}

char *pin_problem(const char *key, const json_t *pin)
{
    if (g_str_has_prefix(key, IMAGE_KEY_PREFIX))
        return problem_in_image(key, pin);
    if (!matches(KEY_PATTERN, key))
        return g_strdup("it names no toolchain");
    ToolchainKind kind = toolchain_kind_of_key(key);
    if (kind != TOOLCHAIN_PACKAGES && !matches("^[0-9.]{1,32}\\z", peek_text(pin, "version")))
        return g_strdup("it has no version");
    if (kind != TOOLCHAIN_PACKAGES && pin_is_from(pin, SOURCE_MACHINE))
        return matches(SHA256_PATTERN, peek_text(pin, "sha256")) ? NULL : g_strdup("it has no valid sha256");
    if (kind != TOOLCHAIN_TOOLKIT && !pin_is_from(pin, SOURCE_CONDA))
        return g_strdup("it cannot come from that source");
    if (kind == TOOLCHAIN_PACKAGES && pin_unsupported(pin))
        return strlen(pin_unsupported(pin)) <= MAX_REASON_BYTES ? NULL : g_strdup("its reason is too long");
    for (gsize i = 0; i < G_N_ELEMENTS(SOURCES); i++)
        if (pin_is_from(pin, SOURCES[i].source))
            return problem_in_files(json_object_get(pin, "files"), SOURCES[i].file_pattern);
    return g_strdup("its source is not " SOURCE_MACHINE ", " SOURCE_CONDA " or " SOURCE_NVIDIA);
}

const char *pin_unknown_key(json_t *pin)
{
    const char *known[] = {"source", "version", pin_is_from(pin, SOURCE_MACHINE) ? "sha256" : "files", NULL};
    const char *key;
    json_t *value;
    json_object_foreach (pin, key, value)
        if (!g_strv_contains(known, key))
            return key;
    return NULL;
}

/* Returns what follows the file's name in a message about its damage, or NULL if the lock is sound. */
static char *find_damage(const json_t *lock)
{
    json_t *hosts = json_object_get(lock, "hosts");
    if (decode_integer(lock, "format") < 1 || !json_is_object(hosts))
        return g_strdup(": it has no \"format\" or no \"hosts\"");

    const char *host, *key;
    json_t *pins, *pin;
    json_object_foreach (hosts, host, pins) {
        if (!json_is_object(pins))
            return g_strdup_printf(": \"%.100s\" holds no pins", host);
        json_object_foreach (pins, key, pin) {
            g_autofree char *problem = pin_problem(key, pin);
            if (problem)
                return g_strdup_printf(": \"%.100s\" is damaged: %s", key, problem);
        }
    }
    return NULL;
}

static json_t *fail_damaged(const char *recipe_file, const char *damage, GError **error)
{
    heddle_fail(error, HEDDLE_ERROR_RECIPE,
                "%s%s; restore it from git, or delete it and run `heddle toolchain lock%s`",
                recipe_file_lock(recipe_file), damage, recipe_file_option(recipe_file));
    return NULL;
}

json_t *lock_file_parse(const char *text, const char *recipe_file, GError **error)
{
    if (strlen(text) > LOCK_MAX_BYTES)
        return fail_damaged(recipe_file, ": it is larger than 8 MiB", error);
    static const char BOM[] = "\xef\xbb\xbf";
    json_error_t json_error;
    g_autoptr(json_t) lock = json_loads(g_str_has_prefix(text, BOM) ? text + strlen(BOM) : text,
                                        JSON_REJECT_DUPLICATES, &json_error);
    gint64 format = decode_integer(lock, "format");
    if (format > NEWEST_FORMAT) {
        heddle_fail(error, HEDDLE_ERROR_RECIPE,
                    "%s: format %" G_GINT64_FORMAT " is from a newer Heddle; upgrade this one",
                    recipe_file_lock(recipe_file), format);
        return NULL;
    }
    g_autofree char *damage =
        lock ? find_damage(lock)
             : g_strdup_printf(":%d:%d: %s", json_error.line, json_error.column,
                               strstr(text, "<<<<<<< ") ? "it holds an unresolved merge conflict"
                                                        : json_error.text);
    return damage ? fail_damaged(recipe_file, damage, error) : g_steal_pointer(&lock);
}

json_t *lock_file_new(void)
{
    return json_pack("{si s{}}", "format", 1, "hosts");
}

char *lock_file_to_text(const json_t *lock)
{
    g_autofree char *text = json_dumps(lock, JSON_INDENT(2) | JSON_SORT_KEYS);
    return g_strconcat(text, "\n", NULL);
}

json_t *lock_file_pins(const json_t *lock)
{
    return json_object_get(json_object_get(lock, "hosts"), platform_native()->cpu);
}

/* A lock that format 1 can hold stays in that format, which Heddle 0.1.0 reads too. */
static int format_for(json_t *hosts)
{
    const char *host, *key;
    json_t *pins, *pin;
    json_object_foreach (hosts, host, pins)
        json_object_foreach (pins, key, pin)
            if (g_str_has_prefix(key, PACKAGES_KEY "/") || g_str_has_prefix(key, IMAGE_KEY_PREFIX))
                return 2;
    return 1;
}

void lock_file_set_pins(json_t *lock, json_t *pins)
{
    json_object_set_new(json_object_get(lock, "hosts"), platform_native()->cpu, pins);
    json_object_set_new(lock, "format", json_integer(format_for(json_object_get(lock, "hosts"))));
}
