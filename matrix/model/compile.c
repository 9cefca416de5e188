#include "matrix/model/compile.h"

#include "matrix/model/each.h"

Compile *compile_new(void)
{
    Compile *compile = g_new0(Compile, 1);
    compile->code = g_ptr_array_new_with_free_func(g_free);
    compile->ptx = g_ptr_array_new_with_free_func(g_free);
    return compile;
}

Compile *compile_copy(const Compile *compile)
{
    Compile *copy = compile_new();
    copy->source = g_strdup(compile->source);
    copy->toolkit = g_strdup(compile->toolkit);
    copy->host_family = g_strdup(compile->host_family);
    copy->host_version = g_strdup(compile->host_version);
    copy->host_program = g_strdup(compile->host_program);
    copy->cpu = g_strdup(compile->cpu);
    EACH (const char, sm, compile->code)
        compile_add_code(copy, sm);
    EACH (const char, sm, compile->ptx)
        compile_add_ptx(copy, sm);
    copy->peak_memory = compile->peak_memory;
    copy->succeeded = compile->succeeded;
    copy->isolated = compile->isolated;
    return copy;
}

void compile_free(Compile *compile)
{
    g_free(compile->source);
    g_free(compile->toolkit);
    g_free(compile->host_family);
    g_free(compile->host_version);
    g_free(compile->host_program);
    g_free(compile->cpu);
    g_ptr_array_unref(compile->code);
    g_ptr_array_unref(compile->ptx);
    g_free(compile);
}

static void add_once(GPtrArray *architectures, const char *sm)
{
    if (!g_ptr_array_find_with_equal_func(architectures, sm, g_str_equal, NULL))
        g_ptr_array_add(architectures, g_strdup(sm));
}

void compile_add_code(Compile *compile, const char *sm)
{
    add_once(compile->code, sm);
}

void compile_add_ptx(Compile *compile, const char *sm)
{
    add_once(compile->ptx, sm);
}

json_t *compile_to_json(const Compile *compile)
{
    g_autofree char *host = g_strjoin(" ", compile->host_family, compile->host_version, NULL);
    return json_pack("{so so ss so so so sI sb sb}", "source", encode_text(compile->source), "toolkit",
                     encode_text(compile->toolkit), "host_compiler", host, "cpu", encode_text(compile->cpu),
                     "code", encode_list(compile->code, (Encoder)encode_text), "ptx",
                     encode_list(compile->ptx, (Encoder)encode_text), "peak_memory",
                     (json_int_t)compile->peak_memory, "succeeded", compile->succeeded, "isolated",
                     compile->isolated);
}

static void decode_architectures(const json_t *json, const char *key, GPtrArray *architectures)
{
    g_auto(GStrv) listed = decode_strv(json, key);
    for (GStrv sm = listed; *sm; sm++)
        add_once(architectures, *sm);
}

Compile *compile_from_json(const json_t *json)
{
    Compile *compile = compile_new();
    compile->source = decode_text(json, "source");
    compile->toolkit = decode_text(json, "toolkit");
    const char *host = peek_text(json, "host_compiler");
    const char *space = host ? strchr(host, ' ') : NULL;
    compile->host_family = space ? g_strndup(host, space - host) : g_strdup(host);
    compile->host_version = space ? g_strdup(space + 1) : NULL;
    compile->cpu = decode_text(json, "cpu");
    decode_architectures(json, "code", compile->code);
    decode_architectures(json, "ptx", compile->ptx);
    compile->peak_memory = decode_integer(json, "peak_memory");
    compile->succeeded = decode_boolean(json, "succeeded");
    compile->isolated = decode_boolean(json, "isolated");
    return compile;
}
