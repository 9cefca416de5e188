#include "matrix/model/compile.h"

#include "matrix/model/device_compiler.h"

Compile *compile_new(void)
{
    Compile *compile = g_rc_box_new0(Compile);
    compile->code = g_ptr_array_new_with_free_func(g_free);
    compile->code_from = g_ptr_array_new_with_free_func(g_free);
    compile->ptx = g_ptr_array_new_with_free_func(g_free);
    compile->linked_for = g_ptr_array_new_with_free_func(g_free);
    return compile;
}

Compile *compile_ref(Compile *compile)
{
    return g_rc_box_acquire(compile);
}

static void clear(Compile *compile)
{
    g_free(compile->source);
    g_free(compile->toolkit);
    g_free(compile->host_family);
    g_free(compile->host_version);
    g_free(compile->host_program);
    g_free(compile->cpu);
    g_ptr_array_unref(compile->code);
    g_ptr_array_unref(compile->code_from);
    g_ptr_array_unref(compile->ptx);
    g_ptr_array_unref(compile->linked_for);
    g_clear_pointer(&compile->objects, g_ptr_array_unref);
    device_code_unref(compile->device_code);
    g_free(compile->tracked);
    g_free(compile->output);
}

void compile_free(Compile *compile)
{
    g_rc_box_release_full(compile, (GDestroyNotify)clear);
}

void compile_add_code_from(Compile *compile, const char *sm, const char *virtual_sm)
{
    guint at;
    if (!g_ptr_array_find_with_equal_func(compile->code, sm, g_str_equal, &at)) {
        g_ptr_array_add(compile->code, g_strdup(sm));
        g_ptr_array_add(compile->code_from, g_strdup(virtual_sm));
    } else if (g_str_equal(sm, virtual_sm)) {
        g_free(compile->code_from->pdata[at]);
        compile->code_from->pdata[at] = g_strdup(sm);
    }
}

void compile_add_code(Compile *compile, const char *sm)
{
    compile_add_code_from(compile, sm, sm);
}

void compile_add_ptx(Compile *compile, const char *sm)
{
    if (!g_ptr_array_find_with_equal_func(compile->ptx, sm, g_str_equal, NULL))
        g_ptr_array_add(compile->ptx, g_strdup(sm));
}

json_t *compile_to_json(const Compile *compile)
{
    g_autofree char *host = g_strjoin(" ", compile->host_family, compile->host_version, NULL);
    return json_pack("{so so ss so so so sI so* sb sb ss*}", "source", encode_text(compile->source),
                     "toolkit", encode_text(compile->toolkit), "host_compiler", host, "cpu",
                     encode_text(compile->cpu), "code", encode_list(compile->code, (Encoder)encode_text),
                     "ptx", encode_list(compile->ptx, (Encoder)encode_text), "peak_memory",
                     (json_int_t)compile->peak_memory, "cpu_ms",
                     compile->cpu_ms ? json_integer(compile->cpu_ms) : NULL, "succeeded", compile->succeeded,
                     "isolated", compile->isolated, "device", compile->by_clang ? DEVICE_CLANG : NULL);
}

static void decode_architectures(const json_t *json, const char *key, Compile *compile,
                                 void (*add)(Compile *, const char *))
{
    g_auto(GStrv) listed = decode_strv(json, key);
    for (GStrv sm = listed; *sm; sm++)
        add(compile, *sm);
}

Compile *compile_from_json(const json_t *json)
{
    Compile *compile = compile_new();
    compile->is_cuda = TRUE;
    compile->source = decode_text(json, "source");
    compile->toolkit = decode_text(json, "toolkit");
    const char *host = peek_text(json, "host_compiler");
    const char *space = host ? strchr(host, ' ') : NULL;
    compile->host_family = space ? g_strndup(host, space - host) : g_strdup(host);
    compile->host_version = space ? g_strdup(space + 1) : NULL;
    compile->cpu = decode_text(json, "cpu");
    decode_architectures(json, "code", compile, compile_add_code);
    decode_architectures(json, "ptx", compile, compile_add_ptx);
    compile->peak_memory = decode_integer(json, "peak_memory");
    compile->cpu_ms = decode_integer(json, "cpu_ms");
    compile->succeeded = decode_boolean(json, "succeeded");
    compile->isolated = decode_boolean(json, "isolated");
    compile->by_clang = g_strcmp0(peek_text(json, "device"), DEVICE_CLANG) == 0;
    return compile;
}

CompileRecords *compile_records_new(void)
{
    CompileRecords *records = g_new(CompileRecords, 1);
    *records = (CompileRecords){g_ptr_array_new_with_free_func((GDestroyNotify)compile_free),
                                g_ptr_array_new_with_free_func((GDestroyNotify)compile_free),
                                g_ptr_array_new_with_free_func((GDestroyNotify)compile_free),
                                g_ptr_array_new_with_free_func(g_free)};
    return records;
}

void compile_records_add(CompileRecords *records, Compile *compile)
{
    g_ptr_array_add(records->all, compile);
    if (compile->is_cuda)
        g_ptr_array_add(records->cuda, compile_ref(compile));
}

void compile_records_free(CompileRecords *records)
{
    g_ptr_array_unref(records->all);
    g_ptr_array_unref(records->cuda);
    g_ptr_array_unref(records->failed_links);
    g_ptr_array_unref(records->libraries);
    g_free(records);
}
