#include "runners/job/steps/compiled_code.h"

#include "runners/device_code/device_code_reader.h"
#include "runners/device_code/ptxas_report.h"
#include "runners/shim/device_code.h"
#include "runners/shim/device_link.h"
#include "runners/shim/second_ptxas.h"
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

static char *find_file(const char *folder, const char *name)
{
    g_autofree char *path = untrusted_folder_resolve(folder, name, NULL);
    return path && g_file_test(path, G_FILE_TEST_IS_REGULAR) ? g_steal_pointer(&path) : NULL;
}

static DeviceCode *load_copy(const char *folder, const char *name)
{
    g_autofree char *path = find_file(folder, name);
    if (!path)
        return NULL;
    DeviceCode *code = device_code_read_file(path);
    g_autofree char *parent = g_path_get_dirname(name);
    g_autofree char *report_name = g_build_filename(parent, PTXAS_REPORT, NULL);
    g_autofree char *report_path = find_file(folder, report_name);
    g_autoptr(GMappedFile) report = report_path ? g_mapped_file_new(report_path, FALSE, NULL) : NULL;
    if (report)
        ptxas_report_fill_spills(g_mapped_file_get_contents(report), g_mapped_file_get_length(report), code);
    return code;
}

DeviceCode *compiled_code_load(const CompiledCode *compiled, const char *source)
{
    const char *name = g_hash_table_lookup(compiled->copies, source);
    g_autoptr(DeviceCode) code = name ? load_copy(compiled->folder, name) : NULL;
    /* Every CUDA source gives an image. With none, the output is of a kind that is not read, such as OptiX's
     * IR. */
    return code && (code->images->len > 0 || code->unreadable) ? g_steal_pointer(&code) : NULL;
}

GPtrArray *compiled_code_load_links(const char *wrapper_dir)
{
    GPtrArray *links = g_ptr_array_new_with_free_func((GDestroyNotify)device_code_unref);
    g_autofree char *folder = g_build_filename(wrapper_dir, WRAPPER_DIR_DEVICE_CODE, NULL);
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *entry; entries && (entry = g_dir_read_name(entries));) {
        g_autofree char *name = g_build_filename(entry, DEVICE_LINK_CUBIN, NULL);
        DeviceCode *code = g_str_has_prefix(entry, DEVICE_LINK_PREFIX) ? load_copy(folder, name) : NULL;
        if (code)
            g_ptr_array_add(links, code);
    }
    return links;
}
