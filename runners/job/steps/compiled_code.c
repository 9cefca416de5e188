#include "runners/job/steps/compiled_code.h"

#include "runners/device_code/device_code_reader.h"
#include "runners/shim/device_code.h"
#include "runners/system/untrusted_folder.h"

struct CompiledCode {
    char *folder;
    GHashTable *copies; /* maps each source to the name of its copy in the folder */
};

CompiledCode *compiled_code_new(const char *records)
{
    g_autofree char *wrapper_dir = g_path_get_dirname(records);
    CompiledCode *compiled = g_new(CompiledCode, 1);
    *compiled = (CompiledCode){g_build_filename(wrapper_dir, WRAPPER_DIR_DEVICE_CODE, NULL),
                               g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    return compiled;
}

void compiled_code_free(CompiledCode *compiled)
{
    g_free(compiled->folder);
    g_hash_table_unref(compiled->copies);
    g_free(compiled);
}

void compiled_code_read_line(CompiledCode *compiled, const char *line)
{
    if (!g_str_has_prefix(line, RECORD_DEVICE_CODE " "))
        return;
    g_auto(GStrv) words = g_strsplit(line, " ", 3);
    if (words[2])
        g_hash_table_insert(compiled->copies, g_strndup(words[2], strcspn(words[2], "\n")),
                            g_strdup(words[1]));
}

DeviceCode *compiled_code_load(const CompiledCode *compiled, const char *source)
{
    const char *name = g_hash_table_lookup(compiled->copies, source);
    g_autofree char *path = name ? untrusted_folder_resolve(compiled->folder, name, NULL) : NULL;
    g_autoptr(DeviceCode) code =
        path && g_file_test(path, G_FILE_TEST_IS_REGULAR) ? device_code_read_file(path) : NULL;
    /* Every CUDA source gives an image. With none, the output is of a kind that is not read, such as OptiX's
     * IR. */
    return code && code->images->len > 0 ? g_steal_pointer(&code) : NULL;
}
