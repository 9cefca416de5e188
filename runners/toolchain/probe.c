#include "runners/toolchain/probe.h"

#include "runners/system/tree.h"
#include "runners/toolchain/lock.h"

#include <stdint.h>
#include <stdio.h>
#include <sys/stat.h>

/* Raise it when a probe's answer changes in meaning. */
#define CACHE_FORMAT "1"
#define ANSWERS "cache/probes"

char *probe_identity(const char *question, const char *const *files)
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

json_t *probe_recall(const char *folder, const char *identity)
{
    g_autofree char *path = g_build_filename(folder, ANSWERS, identity, NULL);
    return json_load_file(path, JSON_DECODE_ANY, NULL);
}

void probe_keep(const char *folder, const char *identity, const json_t *answer)
{
    g_autofree char *answers = g_build_filename(folder, ANSWERS, NULL);
    g_autofree char *path = g_build_filename(answers, identity, NULL);
    g_autofree char *text = encode_document(answer);
    if (tree_make(answers, NULL))
        g_file_set_contents(path, text, -1, NULL);
}

json_t *probe_cached(const char *folder, const char *question, const char *const *files, Probe *ask,
                     GError **error)
{
    g_autofree char *identity = probe_identity(question, files);
    json_t *answer = probe_recall(folder, identity);
    if (!answer && (answer = ask(files, error)))
        probe_keep(folder, identity, answer);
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
            tree_fail(error, "read", *files);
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
    json_t *digest = probe_cached(folder, "digest", files, ask_digest, error);
    return digest ? json_pack("{ss ss so}", "source", SOURCE_MACHINE, "version", version, "sha256", digest)
                  : NULL;
}
