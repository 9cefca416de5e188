#include "matrix/yaml/document.h"

#include "matrix/model/each.h"

#include <yaml.h>

#define NO_BREAK_SPACE "\u00a0"
#define NO_BREAK_SPACE_MESSAGE "this line holds a no-break space (U+00A0); type a plain space instead"

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(yaml_event_t, yaml_event_delete)

typedef struct {
    yaml_parser_t yaml;
    const char *text;
    gsize length;
    YamlDocument *document;
    GHashTable *anchors; /* name -> YamlNode, added once complete so that no node can contain itself */
} YamlParser;

gboolean node_prefix_error(const YamlNode *node, GError **error)
{
    if (error && *error) {
        (*error)->domain = HEDDLE_ERROR;
        (*error)->code = HEDDLE_ERROR_RECIPE;
    }
    g_prefix_error(error, "%s:%d:%d: ", node->file, node->line, node->column);
    return FALSE;
}

gboolean node_fail(const YamlNode *node, GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(HEDDLE_ERROR, HEDDLE_ERROR_RECIPE, format, arguments));
    va_end(arguments);
    return node_prefix_error(node, error);
}

const YamlNode *node_get(const YamlNode *node, const char *key)
{
    for (guint i = 0; node->kind == NODE_MAPPING && i < node->keys->len; i++)
        if (g_str_equal(((const YamlNode *)node->keys->pdata[i])->text, key))
            return node->items->pdata[i];
    return NULL;
}

guint node_count(const YamlNode *node)
{
    return node->kind == NODE_LIST ? node->items->len : !node->blank;
}

const YamlNode *node_item(const YamlNode *node, guint index)
{
    return node->kind == NODE_LIST ? node->items->pdata[index] : node;
}

static void node_free(YamlNode *node)
{
    g_free(node->text);
    g_clear_pointer(&node->items, g_ptr_array_unref);
    g_clear_pointer(&node->keys, g_ptr_array_unref);
    g_free(node);
}

static YamlNode *node_new(YamlParser *parser, yaml_mark_t mark)
{
    YamlNode *node = g_new(YamlNode, 1);
    *node = (YamlNode){
        .file = parser->document->name, .line = mark.line + 1, .column = mark.column + 1, .weight = 1};
    g_ptr_array_add(parser->document->nodes, node);
    return node;
}

/* libyaml gives only an offset for bytes that are not text. */
static yaml_mark_t mark_at(const YamlParser *parser, gsize offset)
{
    yaml_mark_t mark = {0};
    for (gsize i = 0; i < MIN(offset, parser->length); i++) {
        mark.line += parser->text[i] == '\n';
        mark.column = parser->text[i] == '\n' ? 0 : mark.column + 1;
    }
    return mark;
}

static const char *syntax_advice(const char *problem)
{
    static const struct {
        const char *problem, *advice;
    } ADVICE[] = {
        {"cannot start any token", "quote a value that starts with @, ` or %"},
        {"expected alphabetic or numeric", "quote a value that starts with * or &"},
        {"expected whitespace or line break", "quote a value that starts with !"},
        {"mapping values are not allowed", "check the indentation, and quote a value that holds \": \""},
        {"expected ',' or", "close the bracket, and quote a value that holds any of {}[],"},
        {"expected ':'", "a key needs a colon and a space after it"},
        {"end of stream", "close the quote"},
        {"unknown escape", "use single quotes around a backslash"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(ADVICE); i++)
        if (strstr(problem, ADVICE[i].problem))
            return ADVICE[i].advice;
    return "check the indentation and the quotes";
}

/* Looks for mistakes that come from pasting text from a web page. They are hard to see, and libyaml may
 * report them only a line later. Returns FALSE if it finds one. */
static gboolean check_pasting(YamlParser *parser, GError **error)
{
    static const struct {
        const char *pattern, *message;
    } SIGNS[] = {
        {"^ *\t", "a tab indents this line; use spaces"},
        {"^```", "this is a Markdown fence; remove the line"},
        {"(^|:|-) *" NO_BREAK_SPACE, NO_BREAK_SPACE_MESSAGE},
    };
    g_autofree char *text = g_strndup(parser->text, parser->length);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    gsize last = parser->yaml.problem_mark.line, count = g_strv_length(lines);
    for (gsize line = last ? last - 1 : 0; line <= last && line < count; line++)
        for (gsize i = 0; i < G_N_ELEMENTS(SIGNS); i++)
            if (g_regex_match_simple(SIGNS[i].pattern, lines[line], G_REGEX_RAW, 0))
                return node_fail(node_new(parser, (yaml_mark_t){.line = line}), error, "%s",
                                 SIGNS[i].message);
    return TRUE;
}

static gboolean next_event(YamlParser *parser, yaml_event_t *event, GError **error)
{
    yaml_parser_t *yaml = &parser->yaml;
    yaml_event_delete(event);
    if (yaml_parser_parse(yaml, event))
        return TRUE;
    if (!yaml->problem)
        return heddle_fail(error, HEDDLE_ERROR_INTERNAL, "%s: out of memory", parser->document->name);
    if (yaml->error == YAML_READER_ERROR)
        return node_fail(node_new(parser, mark_at(parser, yaml->problem_offset)), error,
                         "%s; save the file as UTF-8 text", yaml->problem);
    if (!check_pasting(parser, error))
        return FALSE;

    g_autofree char *context =
        yaml->context && yaml->context_mark.line != yaml->problem_mark.line
            ? g_strdup_printf(" %s from line %zu", yaml->context, yaml->context_mark.line + 1)
            : g_strdup("");
    return node_fail(node_new(parser, yaml->problem_mark), error, "%s%s; %s", yaml->problem, context,
                     syntax_advice(yaml->problem));
}

static gboolean fail_too_deep(const YamlNode *node, GError **error)
{
    return node_fail(node, error, "nested more than %d levels deep, which is the limit", DOCUMENT_MAX_DEPTH);
}

static gboolean add_child(YamlNode *parent, GPtrArray *children, const YamlNode *child, GError **error)
{
    g_ptr_array_add(children, (gpointer)child);
    parent->weight += child->weight;
    parent->height = MAX(parent->height, child->height + 1);
    if (parent->height > DOCUMENT_MAX_DEPTH)
        return fail_too_deep(parent, error);
    if (parent->weight > DOCUMENT_MAX_EXPANDED_BYTES)
        return node_fail(parent, error, "aliases expand this to more than %d KiB, which is the limit",
                         DOCUMENT_MAX_EXPANDED_BYTES / 1024);
    return TRUE;
}

static const YamlNode *parse_node(YamlParser *parser, const yaml_event_t *event, int depth, GError **error);

static gboolean parse_text(YamlNode *node, const yaml_event_t *event, GError **error)
{
    const char *value = (const char *)event->data.scalar.value;
    if (strlen(value) != event->data.scalar.length)
        return node_fail(node, error, "a value cannot hold a NUL character");
    node->text = g_strdup(value);
    node->weight += event->data.scalar.length;
    node->blank = event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE && !event->data.scalar.tag &&
                  g_strv_contains((const char *[]){"", "~", "null", "Null", "NULL", NULL}, value);
    return TRUE;
}

static gboolean parse_items(YamlParser *parser, YamlNode *node, yaml_event_type_t end, int depth,
                            GError **error)
{
    if (depth >= DOCUMENT_MAX_DEPTH)
        return fail_too_deep(node, error);
    node->items = g_ptr_array_new();
    g_auto(yaml_event_t) event = {0};
    while (next_event(parser, &event, error)) {
        if (event.type == end)
            return TRUE;
        const YamlNode *item = parse_node(parser, &event, depth + 1, error);
        gboolean is_key = node->keys && node->keys->len == node->items->len;
        if (!item || !add_child(node, is_key ? node->keys : node->items, item, error))
            return FALSE;
    }
    return FALSE;
}

/* The mapping's own keys win over merged keys, and an earlier merge wins over a later one. Merged keys are
 * put first, which is the order that an `env` needs. */
static gboolean merge(YamlNode *node, const YamlNode *sources, GHashTable *seen, GError **error)
{
    guint at = 0;
    for (guint i = 0; i < node_count(sources); i++) {
        const YamlNode *source = node_item(sources, i);
        if (source->kind != NODE_MAPPING)
            return node_fail(source, error, "<< merges mappings, and this is not one");
        for (guint j = 0; j < source->keys->len; j++) {
            YamlNode *key = source->keys->pdata[j];
            if (!g_hash_table_insert(seen, key->text, key))
                continue;
            g_ptr_array_insert(node->keys, at, key);
            g_ptr_array_insert(node->items, at++, source->items->pdata[j]);
        }
    }
    return TRUE;
}

static gboolean check_and_merge_keys(YamlNode *node, GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (YamlNode, key, node->keys) {
        if (key->kind != NODE_TEXT)
            return node_fail(key, error, "a key must be text; quote a value that starts with a bracket");
        if (strstr(key->text, NO_BREAK_SPACE))
            return node_fail(key, error, NO_BREAK_SPACE_MESSAGE);
        const YamlNode *first = g_hash_table_lookup(seen, key->text);
        if (first)
            return node_fail(key, error,
                             "duplicate key \"%s\", first given on line %d; merge the two or remove one",
                             key->text, first->line);
        g_hash_table_insert(seen, key->text, key);
    }

    guint at;
    if (!g_ptr_array_find(node->keys, g_hash_table_lookup(seen, "<<"), &at))
        return TRUE;
    g_ptr_array_remove_index(node->keys, at);
    return merge(node, g_ptr_array_remove_index(node->items, at), seen, error);
}

static const YamlNode *parse_node(YamlParser *parser, const yaml_event_t *event, int depth, GError **error)
{
    YamlNode *node = node_new(parser, event->start_mark);
    const yaml_char_t *anchor, *tag;
    gboolean parsed;
    if (event->type == YAML_ALIAS_EVENT) {
        const YamlNode *target = g_hash_table_lookup(parser->anchors, event->data.alias.anchor);
        if (!target)
            node_fail(node, error, "no anchor &%s ends before this alias; quote a value that starts with *",
                      event->data.alias.anchor);
        return target;
    }
    if (event->type == YAML_SCALAR_EVENT) {
        anchor = event->data.scalar.anchor, tag = event->data.scalar.tag;
        parsed = parse_text(node, event, error);
    } else if (event->type == YAML_SEQUENCE_START_EVENT) {
        anchor = event->data.sequence_start.anchor, tag = event->data.sequence_start.tag;
        node->kind = NODE_LIST;
        parsed = parse_items(parser, node, YAML_SEQUENCE_END_EVENT, depth, error);
    } else {
        anchor = event->data.mapping_start.anchor, tag = event->data.mapping_start.tag;
        node->kind = NODE_MAPPING;
        node->keys = g_ptr_array_new();
        parsed = parse_items(parser, node, YAML_MAPPING_END_EVENT, depth, error) &&
                 check_and_merge_keys(node, error);
    }
    if (!parsed)
        return NULL;

    /* YAML would drop the ! of `test: ! grep -q FAIL log`, which would invert the test's result. */
    if (tag && !g_str_has_prefix((const char *)tag, "tag:yaml.org,2002:")) {
        node_fail(node, error, "YAML reads \"%s\" as a tag; quote a value that starts with !", tag);
        return NULL;
    }
    if (anchor)
        g_hash_table_insert(parser->anchors, g_strdup((const char *)anchor), node);
    return node;
}

static gboolean parse_stream(YamlParser *parser, GError **error)
{
    YamlNode *nothing = node_new(parser, (yaml_mark_t){0});
    nothing->text = g_strdup("");
    nothing->blank = TRUE;
    parser->document->root = nothing;

    g_auto(yaml_event_t) event = {0};
    while (next_event(parser, &event, error)) {
        if (event.type == YAML_STREAM_END_EVENT)
            return TRUE;
        if (event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        const YamlNode *root =
            next_event(parser, &event, error) ? parse_node(parser, &event, 0, error) : NULL;
        if (!root)
            return FALSE;
        if (root->blank)
            continue;
        if (parser->document->root != nothing)
            return node_fail(root, error, "a second YAML document starts here; remove the --- before it");
        parser->document->root = root;
    }
    return FALSE;
}

YamlDocument *document_parse(const char *name, const char *text, gsize length, GError **error)
{
    if (length > (gsize)DOCUMENT_MAX_BYTES) {
        heddle_fail(error, HEDDLE_ERROR_RECIPE, "%s: larger than %d KiB, which is the limit", name,
                    DOCUMENT_MAX_BYTES / 1024);
        return NULL;
    }

    g_autoptr(YamlDocument) document = g_new0(YamlDocument, 1);
    document->name = g_strdup(name);
    document->nodes = g_ptr_array_new_with_free_func((GDestroyNotify)node_free);
    g_autoptr(GHashTable) anchors = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    YamlParser parser = {
        .text = text ? text : "", .length = length, .document = document, .anchors = anchors};
    if (!yaml_parser_initialize(&parser.yaml))
        g_error("out of memory");
    yaml_parser_set_input_string(&parser.yaml, (const unsigned char *)parser.text, length);
    gboolean parsed = parse_stream(&parser, error);
    yaml_parser_delete(&parser.yaml);
    return parsed ? g_steal_pointer(&document) : NULL;
}

void document_free(YamlDocument *document)
{
    if (!document)
        return;
    g_ptr_array_unref(document->nodes);
    g_free(document->name);
    g_free(document);
}
