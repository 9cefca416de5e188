/* A YAML file as a tree that remembers where each value stood. Every scalar is text, so 12.10 survives.
 * Aliases and merge keys are resolved, and what could exhaust a reader is refused while parsing. */
#pragma once

#include "matrix/model/error.h"

#define DOCUMENT_MAX_BYTES (256 * 1024)
#define DOCUMENT_MAX_DEPTH 16
/* With every alias written out, where a value counts as its text and one byte more. */
#define DOCUMENT_MAX_EXPANDED_BYTES (1024 * 1024)

typedef enum {
    NODE_TEXT,
    NODE_LIST,
    NODE_MAPPING,
} YamlNodeKind;

typedef struct {
    YamlNodeKind kind;
    const char *file;
    int line, column; /* from 1 */
    char *text;       /* UTF-8 with no NUL; NULL unless it is text */
    gboolean blank;   /* text that YAML reads as no value: nothing, ~ or null */
    GPtrArray *items; /* Node: a list's items or a mapping's values */
    GPtrArray *keys;  /* Node: a mapping's keys, which are text and distinct, beside its values */
    gsize weight;     /* towards DOCUMENT_MAX_EXPANDED_BYTES */
    int height;       /* towards DOCUMENT_MAX_DEPTH */
} YamlNode;

typedef struct {
    char *name;
    const YamlNode *root; /* blank text if the file is empty */
    GPtrArray *nodes;     /* owns them all, since an alias shares its anchor's */
} YamlDocument;

/* `name` is what messages call the file. */
YamlDocument *document_parse(const char *name, const char *text, gsize length, GError **error);
void document_free(YamlDocument *document);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(YamlDocument, document_free)

/* The value of a mapping's key. NULL if there is no such key, or the node is no mapping. */
const YamlNode *node_get(const YamlNode *node, const char *key);

/* Where a list is expected, one value stands for a list of one, and a blank for an empty list. */
guint node_count(const YamlNode *node);
const YamlNode *node_item(const YamlNode *node, guint index);

/* Sets a HEDDLE_ERROR_RECIPE that starts with "FILE:LINE:COLUMN: ", and returns FALSE. */
gboolean node_fail(const YamlNode *node, GError **error, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* Puts the node's place before an error that is already set, and returns FALSE. */
gboolean node_prefix_error(const YamlNode *node, GError **error);
