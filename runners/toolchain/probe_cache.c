#include "runners/toolchain/probe_cache.h"

#include "runners/system/fs.h"
#include "runners/toolchain/lock_file.h"

#include <stdint.h>
#include <stdio.h>
#include <sys/stat.h>

/* Raise it when a probe's answer changes in meaning. */
#define CACHE_FORMAT "1"
#define ANSWERS "cache/probes"

char *probe_cache_key(const char *question, const char *const *files)
{
    g_autoptr(GString) key = g_string_new(CACHE_FORMAT HEDDLE_VERSION);
    g_string_append(key, question);
    for (; *files; files++) {
        /* The change time is the one that no program can set back. */
        struct stat file = {0};
        stat(*files, &file);
        g_string_append_printf(key, "\n%s %ju %ju %jd %jd.%ld %jd.%ld", *files, (uintmax_t)file.st_dev,
                               (uintmax_t)file.st_ino, (intmax_t)file.st_size, (intmax_t)file.st_mtim.tv_sec,
                               file.st_mtim.tv_nsec, (intmax_t)file.st_ctim.tv_sec, file.st_ctim.tv_nsec);
    }
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, key->str, -1);
}

json_t *probe_cache_lookup(const char *folder, const char *cache_key)
{
    g_autofree char *path = g_build_filename(folder, ANSWERS, cache_key, NULL);
    return json_load_file(path, JSON_DECODE_ANY, NULL);
}

void probe_cache_store(const char *folder, const char *cache_key, const json_t *answer)
{
    g_autofree char *answers = g_build_filename(folder, ANSWERS, NULL);
    g_autofree char *path = g_build_filename(answers, cache_key, NULL);
    g_autofree char *text = encode_document(answer);
    if (fs_make_folder(answers, NULL))
        g_file_set_contents(path, text, -1, NULL);
}

json_t *probe_cache_get(const char *folder, const char *question, const char *const *files,
                        ProbeFunction *ask, GError **error)
{
    g_autofree char *cache_key = probe_cache_key(question, files);
    json_t *answer = probe_cache_lookup(folder, cache_key);
    if (!answer && (answer = ask(files, error)))
        probe_cache_store(folder, cache_key, answer);
    return answer;
}

static json_t *ask_digest(const char *const *files, GError **error)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    for (; *files; files++) {
        if (!g_file_test(*files, G_FILE_TEST_EXISTS))
            continue;
        FILE *file = fopen(*files, "rbe");
        if (!file) {
            fs_fail(error, "read", *files);
            return NULL;
        }
        guchar block[65536];
        for (size_t length; (length = fread(block, 1, sizeof block, file)) > 0;)
            g_checksum_update(checksum, block, length);
        fclose(file);
    }
    return json_string(g_checksum_get_string(checksum));
}

json_t *probe_machine_pin(const char *folder, const char *version, const char *const *files, GError **error)
{
    json_t *digest = probe_cache_get(folder, "digest", files, ask_digest, error);
    return digest ? json_pack("{ss ss so}", "source", SOURCE_MACHINE, "version", version, "sha256", digest)
                  : NULL;
}
