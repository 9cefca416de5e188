#include "runners/toolchain/conda_prefix.h"

#include "matrix/model/error.h"
#include "runners/system/fs.h"

#include <string.h>
#include <sys/stat.h>

#define RECORDS "conda-meta/*.json"

static json_t *load_record(const char *path, GError **error)
{
    json_error_t json_error;
    json_t *record = json_load_file(path, 0, &json_error);
    if (!record)
        heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "cannot read %s: %s", path, json_error.text);
    return record;
}

json_t *conda_prefix_files(const char *prefix, GError **error)
{
    g_autoptr(json_t) files = json_object();
    g_auto(GStrv) paths = fs_glob(prefix, RECORDS);
    for (char **path = paths; *path; path++) {
        g_autoptr(json_t) record = load_record(*path, error);
        if (!record)
            return NULL;
        g_autofree char *file = g_strjoin("/", peek_text(record, "subdir"), peek_text(record, "fn"), NULL);
        json_object_set_new(files, file, encode_text(peek_text(record, "sha256")));
    }
    return g_steal_pointer(&files);
}

/* A text file gets shorter. In a binary, offsets must not change, so the C string gets shorter and NULs fill
 * the gap after it. */
static void replace_prefix(GString *bytes, const char *prefix, const char *mount, gboolean binary)
{
    gsize gap = strlen(prefix) - strlen(mount);
    for (char *at = bytes->str; (at = memmem(at, bytes->str + bytes->len - at, prefix, strlen(prefix)));) {
        char *end = binary ? at + strlen(at) : bytes->str + bytes->len;
        char *rest = at + strlen(prefix);
        at = mempcpy(at, mount, strlen(mount));
        memmove(at, rest, end - rest);
        memset(end - gap, 0, gap);
        if (!binary)
            g_string_truncate(bytes, bytes->len - gap);
    }
}

static gboolean relocate_file(const char *prefix, const json_t *entry, const char *mount, GError **error)
{
    if (!peek_text(entry, "prefix_placeholder") &&
        g_strcmp0(peek_text(entry, "path_type"), "unix_python_entry_point") != 0)
        return TRUE;
    g_autofree char *path = g_build_filename(prefix, peek_text(entry, "_path"), NULL);
    struct stat status;
    if (lstat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return TRUE;

    g_autofree char *contents = NULL;
    gsize length = 0;
    if (!g_file_get_contents(path, &contents, &length, error))
        return FALSE;
    g_autoptr(GString) bytes = g_string_new_len(contents, length);
    replace_prefix(bytes, prefix, mount, g_strcmp0(peek_text(entry, "file_mode"), "binary") == 0);
    return g_file_set_contents_full(path, bytes->str, bytes->len, G_FILE_SET_CONTENTS_CONSISTENT,
                                    status.st_mode & 0777, error);
}

gboolean conda_prefix_relocate(const char *prefix, const char *mount, GError **error)
{
    g_auto(GStrv) paths = fs_glob(prefix, RECORDS);
    for (char **path = paths; *path; path++) {
        g_autoptr(json_t) record = load_record(*path, error);
        if (!record)
            return FALSE;
        size_t i;
        json_t *entry;
        json_array_foreach (json_object_get(json_object_get(record, "paths_data"), "paths"), i, entry)
            if (!relocate_file(prefix, entry, mount, error))
                return FALSE;
    }
    return TRUE;
}

gboolean conda_prefix_complete_sysroot(const char *prefix, const char *cpu, GError **error)
{
    g_autofree char *pattern =
        g_strdup_printf("{lib/gcc/%s-conda-linux-gnu/*,%s-conda-linux-gnu/lib{,64}}/lib*.so.[0-9]", cpu, cpu);
    g_auto(GStrv) libraries = fs_glob(prefix, pattern);
    for (char **library = libraries; *library; library++) {
        g_autofree char *link =
            g_strconcat(cpu, "-conda-linux-gnu/sysroot/lib64", strrchr(*library, '/'), NULL);
        g_autofree char *text = g_strconcat("../../..", *library + strlen(prefix), NULL);
        if (!fs_symlink(prefix, link, text, error))
            return FALSE;
    }
    return TRUE;
}
