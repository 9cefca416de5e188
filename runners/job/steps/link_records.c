#include "runners/job/steps/link_records.h"

#include "matrix/model/each.h"
#include "runners/job/steps/line_patterns.h"
#include "runners/shim/record_format.h"

/* A module's id has a hash, the length of its source's name, and that name with _ for other characters. */
static LinePattern device_link_line = {.text = "^" RECORD_DEVICE_LINK " (\\w+) (?:\\" RECORD_ANY_MODULE
                                               "|_[0-9a-f]+_(\\d+)_(\\w+)) "};

struct LinkRecords {
    /* Of the call that is being read. */
    char *output;
    GPtrArray *objects;
    /* The keys of the next two are absolute paths. */
    GHashTable *made_by;      /* for an output, the Compile that made it last */
    GHashTable *links;        /* for an output, the Compile of its failed link, or NULL once it was made */
    GHashTable *linked;       /* the set of the Compiles whose objects are in a link that succeeded */
    GHashTable *device_links; /* for a source's name as in a module's id, the architectures */
};

static void free_if_set(gpointer compile)
{
    if (compile)
        compile_free(compile);
}

LinkRecords *link_records_new(void)
{
    LinkRecords *links = g_new(LinkRecords, 1);
    *links = (LinkRecords){.objects = g_ptr_array_new_with_free_func(g_free),
                           .made_by = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_if_set),
                           .links = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_if_set),
                           .linked = g_hash_table_new_full(NULL, NULL, free_if_set, NULL),
                           .device_links = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                                                 (GDestroyNotify)g_ptr_array_unref)};
    return links;
}

void link_records_free(LinkRecords *links)
{
    g_free(links->output);
    g_ptr_array_unref(links->objects);
    g_hash_table_unref(links->made_by);
    g_hash_table_unref(links->links);
    g_hash_table_unref(links->linked);
    g_hash_table_unref(links->device_links);
    g_free(links);
}

static void add_architecture(GPtrArray *architectures, const char *sm)
{
    if (!g_ptr_array_find_with_equal_func(architectures, sm, g_str_equal, NULL))
        g_ptr_array_add(architectures, g_strdup(sm));
}

/* `groups` are those of a device_link_line. */
static void add_device_link(LinkRecords *links, GStrv groups)
{
    g_autofree char *name =
        groups[2] && *groups[2]
            ? g_strndup(groups[3], MIN(g_ascii_strtoull(groups[2], NULL, 10), strlen(groups[3])))
            : g_strdup(RECORD_ANY_MODULE);
    if (!g_hash_table_contains(links->device_links, name))
        g_hash_table_insert(links->device_links, g_strdup(name), g_ptr_array_new_with_free_func(g_free));
    add_architecture(g_hash_table_lookup(links->device_links, name), groups[1]);
}

static char *text_after(const char *line, const char *prefix)
{
    return g_strndup(line + strlen(prefix), strcspn(line + strlen(prefix), "\n"));
}

void link_records_read_line(LinkRecords *links, const char *line)
{
    g_auto(GStrv) groups = NULL;
    if (g_str_has_prefix(line, RECORD_OUTPUT " ")) {
        g_free(links->output);
        links->output = text_after(line, RECORD_OUTPUT " ");
    } else if (g_str_has_prefix(line, RECORD_OBJECT " ")) {
        g_ptr_array_add(links->objects, text_after(line, RECORD_OBJECT " "));
    } else if (g_str_has_prefix(line, RECORD_DEVICE_LINK " ") &&
               line_pattern_match(&device_link_line, line, &groups)) {
        add_device_link(links, groups);
    }
}

static char *name_default_object(const Compile *compile)
{
    g_autofree char *name = g_path_get_basename(compile->source);
    const char *dot = strrchr(name, '.');
    return g_strdup_printf("%.*s.o", (int)(dot ? (gsize)(dot - name) : strlen(name)), name);
}

static Compile *describe_link(const LinkRecords *links, const char *output, const char *folder,
                              const char *errors)
{
    Compile *link = compile_new();
    link->source = g_strdup(output);
    link->output = g_strdup(errors);
    link->objects = g_ptr_array_new_with_free_func((GDestroyNotify)compile_free);
    EACH (const char, object, links->objects) {
        g_autofree char *path = g_canonicalize_filename(object, folder);
        Compile *compile = g_hash_table_lookup(links->made_by, path);
        if (compile)
            g_ptr_array_add(link->objects, compile_ref(compile));
    }
    return link;
}

void link_records_add_call(LinkRecords *links, const GPtrArray *compiles, const char *folder,
                           const char *errors)
{
    if (!g_path_is_absolute(folder))
        return;
    EACH (Compile, compile, compiles) {
        g_autofree char *object = links->output ? g_strdup(links->output) : name_default_object(compile);
        if (!errors)
            g_hash_table_insert(links->made_by, g_canonicalize_filename(object, folder),
                                compile_ref(compile));
    }
    g_autofree char *output = g_canonicalize_filename(links->output ? links->output : "a.out", folder);
    g_autoptr(Compile) link = describe_link(links, output, folder, errors);
    if (errors) {
        /* A call that has sources fails as their compile, and one whose output is thrown away is a probe. */
        if (compiles->len == 0 && !g_str_equal(output, "/dev/null") &&
            !g_hash_table_contains(links->links, output))
            g_hash_table_insert(links->links, g_strdup(output), g_steal_pointer(&link));
    } else if (links->objects->len > 0) {
        g_hash_table_insert(links->links, g_strdup(output), NULL);
        /* A device link leaves the host code to a further link. */
        EACH (Compile, object, link->objects)
            if (!g_str_has_suffix(output, ".o"))
                g_hash_table_add(links->linked, compile_ref(object));
    }
}

void link_records_end_call(LinkRecords *links)
{
    g_clear_pointer(&links->output, g_free);
    g_ptr_array_set_size(links->objects, 0);
}

static void add_links_of(const LinkRecords *links, const char *name, Compile *compile)
{
    const GPtrArray *architectures = g_hash_table_lookup(links->device_links, name);
    for (guint i = 0; architectures && i < architectures->len; i++)
        add_architecture(compile->linked_for, architectures->pdata[i]);
}

void link_records_finish(const LinkRecords *links, CompileRecords *records)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, links->links);
    for (gpointer value; g_hash_table_iter_next(&each, NULL, &value);) {
        Compile *link = value;
        /* The build may have fallen back to another program, with the same objects. */
        for (guint i = link ? link->objects->len : 0; i-- > 0;)
            if (g_hash_table_contains(links->linked, link->objects->pdata[i]))
                g_ptr_array_remove_index(link->objects, i);
        if (link && link->objects->len > 0)
            g_ptr_array_add(records->failed_links, compile_ref(link));
    }
    EACH (Compile, compile, records->cuda) {
        g_autofree char *name = g_path_get_basename(compile->source);
        if (compile->relocatable)
            add_links_of(links, g_strcanon(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_'), compile);
        if (compile->linked_for->len > 0)
            add_links_of(links, RECORD_ANY_MODULE, compile);
    }
}
