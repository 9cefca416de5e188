#include "matrix/model/source.h"

#include "matrix/model/each.h"

static void submodule_free(Submodule *submodule)
{
    g_free(submodule->path);
    g_free(submodule->url);
    g_free(submodule->commit);
    g_free(submodule);
}

Source *source_new(void)
{
    Source *source = g_new0(Source, 1);
    source->submodules = g_ptr_array_new_with_free_func((GDestroyNotify)submodule_free);
    return source;
}

Source *source_copy(const Source *source)
{
    Source *copy = source_new();
    copy->url = g_strdup(source->url);
    copy->ref = g_strdup(source->ref);
    copy->commit = g_strdup(source->commit);
    copy->subject = g_strdup(source->subject);
    copy->author = g_strdup(source->author);
    copy->time = source->time;
    copy->edits = g_strdup(source->edits);
    copy->subdirectory = g_strdup(source->subdirectory);
    EACH (const Submodule, submodule, source->submodules)
        source_add_submodule(copy, submodule->path, submodule->url, submodule->commit);
    return copy;
}

void source_free(Source *source)
{
    if (!source)
        return;
    g_free(source->url);
    g_free(source->ref);
    g_free(source->commit);
    g_free(source->subject);
    g_free(source->author);
    g_free(source->edits);
    g_free(source->subdirectory);
    g_ptr_array_unref(source->submodules);
    g_free(source);
}

void source_add_submodule(Source *source, const char *path, const char *url, const char *commit)
{
    Submodule *submodule = g_new(Submodule, 1);
    *submodule = (Submodule){g_strdup(path), g_strdup(url), g_strdup(commit)};
    g_ptr_array_add(source->submodules, submodule);
}

static json_t *submodule_to_json(const Submodule *submodule)
{
    return json_pack("{so so so}", "path", encode_text(submodule->path), "url", encode_text(submodule->url),
                     "commit", encode_text(submodule->commit));
}

json_t *source_to_json(const Source *source)
{
    return json_pack("{so so so so so sI so so so}", "url", encode_text(source->url), "ref",
                     encode_text(source->ref), "commit", encode_text(source->commit), "subject",
                     encode_text(source->subject), "author", encode_text(source->author), "time",
                     (json_int_t)source->time, "edits", encode_text(source->edits), "subdirectory",
                     encode_text(source->subdirectory), "submodules",
                     encode_list(source->submodules, (Encoder)submodule_to_json));
}

Source *source_from_json(const json_t *json)
{
    Source *source = source_new();
    source->url = decode_text(json, "url");
    source->ref = decode_text(json, "ref");
    source->commit = decode_text(json, "commit");
    source->subject = decode_text(json, "subject");
    source->author = decode_text(json, "author");
    source->time = decode_integer(json, "time");
    source->edits = decode_text(json, "edits");
    source->subdirectory = decode_text(json, "subdirectory");

    size_t i;
    const json_t *item;
    json_array_foreach (json_object_get(json, "submodules"), i, item)
        source_add_submodule(source, peek_text(item, "path"), peek_text(item, "url"),
                             peek_text(item, "commit"));
    return source;
}
