/* Parses a YAML file into a tree that records each value's line and column. Every scalar is text, so 12.10
 * stays 12.10. Aliases and merge keys are resolved. A file that is too large or too deep is refused during
 * parsing. */
#pragma once

#include "matrix/model/error.h"

#define DOCUMENT_MAX_BYTES (256 * 1024)
#define DOCUMENT_MAX_DEPTH 16
/* The limit on the size with every alias expanded. A value counts as the length of its text plus one byte. */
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
    GPtrArray *items; /* YamlNode: a list's items or a mapping's values */
    GPtrArray *keys;  /* YamlNode: a mapping's keys, in the order of `items`; all are text and distinct */
    gsize weight;     /* counts towards DOCUMENT_MAX_EXPANDED_BYTES */
    int height;       /* counts towards DOCUMENT_MAX_DEPTH */
} YamlNode;

typedef struct {
    char *name;
    const YamlNode *root; /* blank text if the file is empty */
    GPtrArray *nodes;     /* owns every node, because an alias and its anchor share one node */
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
/* Puts the node's file, line and column before an error that is already set, and returns FALSE. */
gboolean node_prefix_error(const YamlNode *node, GError **error);
