#include "daemon/init/detect_project.h"

#include "matrix/model/text.h"

#include <glib/gstdio.h>
#include <string.h>

/* Anything larger is generated, or is data. */
#define LARGEST_SOURCE (2 << 20)
#define PATTERN_FLAGS (G_REGEX_RAW | G_REGEX_MULTILINE)

const char *const BUILD_SYSTEM_NAMES[] = {"PyTorch extension", "Cargo", "CMake", "Meson", "Make"};

static const struct {
    const char *top_files[4];
    const char *sign;        /* what the top file must hold, or NULL */
    const char *other_files; /* a pattern for the names of its other build files */
} SYSTEMS[] = {
    [SYSTEM_PYTORCH] = {{"setup.py"}, "\\bCUDAExtension\\b", "^setup\\.py$"},
    [SYSTEM_CARGO] = {{"Cargo.toml"}, NULL, "^(Cargo\\.toml|build\\.rs)$"},
    [SYSTEM_CMAKE] = {{"CMakeLists.txt"}, NULL, "^CMakeLists\\.txt$|\\.cmake$"},
    [SYSTEM_MESON] = {{"meson.build"}, NULL, "^meson\\.build$"},
    [SYSTEM_MAKE] = {{"GNUmakefile", "makefile", "Makefile"}, NULL, "^(GNUm|m|M)akefile$|\\.mk$"},
};

gboolean text_matches(const char *text, const char *pattern)
{
    return g_regex_match_simple(pattern, text, PATTERN_FLAGS, 0);
}

GStrv text_find_all(const char *text, const char *pattern)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, PATTERN_FLAGS, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autoptr(GStrvBuilder) found = g_strv_builder_new();
    for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *group = g_match_info_fetch(match, 1);
        g_strv_builder_add(found, group);
    }
    return g_strv_builder_end(found);
}

gboolean set_matches(GHashTable *set, const char *pattern)
{
    g_autofree char **members = (char **)g_hash_table_get_keys_as_array(set, NULL);
    g_autofree char *lines = g_strjoinv("\n", members);
    return text_matches(lines, pattern);
}

/* Returns NULL unless the file is readable and no larger than LARGEST_SOURCE. */
static char *read_source(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    GStatBuf status;
    char *text = NULL;
    if (g_stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size <= LARGEST_SOURCE)
        g_file_get_contents(path, &text, NULL, NULL);
    return text;
}

static void add_build_file(GString *build_files, const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        const char *start = *line + strspn(*line, " \t");
        if (*start != '#' && !g_str_has_prefix(start, "//"))
            g_string_append_printf(build_files, "%s\n", g_strchomp(*line));
    }
}

static void add_source(DetectedProject *detected, const char *text)
{
    g_auto(GStrv) headers =
        text_find_all(text, "^(?:\\xef\\xbb\\xbf)?[ \\t]*#[ \\t]*include[ \\t]*[<\"]([^>\"\\n]+)");
    for (char **header = headers; *header; header++)
        g_hash_table_add(detected->headers, g_strdup(*header));
    detected->has_tests = detected->has_tests || text_matches(text, "^\\s*(#\\[test\\]|def test_)");
    detected->uses_card =
        detected->uses_card ||
        text_matches(text, "<<<|\\b(cuda(Malloc|Launch|[GS]etDevice)|cu(Init|\\w+Create)\\b|thrust::device|"
                           "(cudarc|cust)::|torch\\.cuda)|\\.cuda\\(\\)");
}

/* A folder that a build or an installer has made describes other people's code, and not the project's. */
static gboolean is_generated(const char *folder)
{
    static const char *const SIGNS[] = {"CMakeCache.txt", "meson-info", "CACHEDIR.TAG", "pyvenv.cfg",
                                        "conda-meta"};
    for (gsize i = 0; i < G_N_ELEMENTS(SIGNS); i++) {
        g_autofree char *sign = g_build_filename(folder, SIGNS[i], NULL);
        if (g_file_test(sign, G_FILE_TEST_EXISTS))
            return TRUE;
    }
    return FALSE;
}

/* Sorted, so that the same project gives the same recipe. */
static GPtrArray *list_folder(const char *folder)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) directory = g_dir_open(folder, 0, NULL);
    for (const char *name; directory && (name = g_dir_read_name(directory));)
        if (!text_matches(name, "^(\\.|(third.?party|3rdparty|extern(al)?|vendor|node_modules)$)"))
            g_ptr_array_add(names, g_strdup(name));
    text_sort((char **)names->pdata, names->len);
    return names;
}

static void walk(DetectedProject *detected, const char *folder, const char *prefix)
{
    g_autoptr(GPtrArray) names = list_folder(folder);
    for (guint i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (g_file_test(path, G_FILE_TEST_IS_DIR)) {
            g_autofree char *deeper = g_strconcat(prefix, name, "/", NULL);
            if (!g_file_test(path, G_FILE_TEST_IS_SYMLINK) && !is_generated(path))
                walk(detected, path, deeper);
            continue;
        }
        g_hash_table_add(detected->files, g_strconcat(prefix, name, NULL));
        gboolean builds = text_matches(name, SYSTEMS[detected->system].other_files);
        gboolean source = text_matches(name, "\\.(cuh?|[ch](c|h|pp|xx)?|inl|rs|py)$");
        g_autofree char *text = builds || source ? read_source(folder, name) : NULL;
        if (text && builds)
            add_build_file(detected->build_files, text);
        else if (text)
            add_source(detected, text);
    }
}

static gboolean find_system(DetectedProject *detected, const char *folder)
{
    for (gsize system = 0; system < G_N_ELEMENTS(SYSTEMS); system++) {
        for (const char *const *name = SYSTEMS[system].top_files; *name; name++) {
            g_autofree char *text = read_source(folder, *name);
            if (!text || (SYSTEMS[system].sign && !text_matches(text, SYSTEMS[system].sign)))
                continue;
            detected->system = system;
            add_build_file(detected->top_file, text);
            return TRUE;
        }
    }
    return FALSE;
}

DetectedProject *detect_project(const char *folder, GError **error)
{
    g_autoptr(DetectedProject) detected = g_new(DetectedProject, 1);
    *detected = (DetectedProject){
        .top_file = g_string_new(NULL),
        .build_files = g_string_new(NULL),
        .headers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    if (!find_system(detected, folder)) {
        heddle_fail(
            error, HEDDLE_ERROR_NOT_FOUND,
            "%s has no CMakeLists.txt, Makefile, meson.build, Cargo.toml or setup.py with a CUDAExtension; "
            "name the project's top folder, or write .heddle.yml with one line: `build: YOUR COMMAND`",
            folder);
        return NULL;
    }
    walk(detected, folder, "");
    return g_steal_pointer(&detected);
}

void detected_project_free(DetectedProject *detected)
{
    if (!detected)
        return;
    g_string_free(detected->top_file, TRUE);
    g_string_free(detected->build_files, TRUE);
    g_hash_table_unref(detected->headers);
    g_hash_table_unref(detected->files);
    g_free(detected);
}
